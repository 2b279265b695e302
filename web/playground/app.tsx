import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { useFocusOnArrival } from "../atlas/keys.js";
import { useRoute } from "../atlas/route.js";
import { Icon } from "../shared/icon.js";
import { ThemeSwitch } from "../shared/theme.js";
import { LoopView } from "./loop.js";
import { useOpenedFile } from "./opened-file.js";
import { PasteView } from "./paste.js";
import { TranscriptView } from "./transcript.js";

const LAB_VIEWS = { command: "Paste a command", transcript: "Drop a transcript" };

export function App(): JSX.Element {
  const { view, id } = useRoute();
  const isLab = view === "lab";
  useFocusOnArrival(isLab ? "lab" : "loop");
  const opened = useOpenedFile();
  useEffect(() => {
    document.title = `${isLab ? "Signature Lab" : "The loop"} · Flywheel playground`;
  }, [isLab]);
  const labView = id === "transcript" ? id : "command";
  return (
    <>
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <header class="top">
        <a class="brand" href="#/">
          <Icon name="wheel" /> Flywheel <span class="muted">playground</span>
        </a>
        <nav aria-label="Views">
          <a href="#/" aria-current={isLab ? undefined : "page"}>
            The loop
          </a>
          <a href="#/lab" aria-current={isLab ? "page" : undefined}>
            Signature Lab
          </a>
        </nav>
        <ThemeSwitch />
      </header>
      <main tabIndex={-1}>
        {!isLab && <LoopView stage={id} />}
        {isLab && <LabHeading current={labView} />}
        {/* Hidden, not removed, so that what was pasted outlasts a look at another view. */}
        <div hidden={!isLab || labView !== "command"}>
          <PasteView />
        </div>
        {isLab && labView === "transcript" && <TranscriptView {...opened} />}
      </main>
      <footer class="muted">
        <p>Built from Flywheel's own source. It makes no request, and keeps nothing that you paste or drop.</p>
      </footer>
    </>
  );
}

function LabHeading({ current }: { current: string }): JSX.Element {
  return (
    <div class="lab-heading">
      <div class="heading stacked">
        <h1>Signature Lab</h1>
        <p class="muted">The real readers, redaction and labeller, running in your browser.</p>
      </div>
      <nav class="switch" aria-label="What to label">
        {Object.entries(LAB_VIEWS).map(([key, name]) => (
          <a key={key} href={`#/lab/${key}`} aria-current={key === current ? "true" : undefined}>
            {name}
          </a>
        ))}
      </nav>
    </div>
  );
}
