import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import { FlywheelError, messageOf } from "../../src/core/model/errors.js";
import { readTranscript, type Transcript } from "./read.js";

export type Opened =
  | { readonly kind: "nothing" }
  | { readonly kind: "reading"; readonly name: string }
  | { readonly kind: "refused"; readonly why: string }
  | { readonly kind: "read"; readonly transcript: Transcript };

export interface OpenedFile {
  readonly opened: Opened;
  readonly isDragging: boolean;
  open(files: readonly File[]): void;
}

export function explain(error: unknown): string {
  return error instanceof FlywheelError
    ? `${error.message} ${error.remedy}`
    : `The labeller itself failed on this, which is a fault in Flywheel: ${messageOf(error)}`;
}

/** A file may be dropped anywhere on the page: left to itself, the browser would leave the page to show it. */
export function useOpenedFile(): OpenedFile {
  const [opened, setOpened] = useState<Opened>({ kind: "nothing" });
  const [isDragging, setDragging] = useState(false);
  const latest = useRef<File | undefined>(undefined);
  const open = useCallback(async ([file, ...others]: readonly File[]) => {
    if (!file) return;
    latest.current = file;
    location.hash = "#/lab/transcript";
    if (others.length > 0) return setOpened({ kind: "refused", why: "That is several files. Drop one at a time." });
    setOpened({ kind: "reading", name: file.name });
    const result = await readTranscript(file).then(
      (transcript): Opened => ({ kind: "read", transcript }),
      (error): Opened => ({ kind: "refused", why: explain(error) }),
    );
    if (latest.current === file) setOpened(result);
  }, []);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") void open([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, listening);
    return () => listening.abort();
  }, [open]);
  return { opened, isDragging, open };
}
