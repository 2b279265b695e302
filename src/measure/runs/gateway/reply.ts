import { createParser } from "eventsource-parser";
import { asObjects, type JsonObject, parseObject } from "../../../core/model/json.js";
import { errorIn, isLastEvent, usageIn } from "./apis.js";

/** Reads the usage and any error out of a reply as it passes, whether it is a stream of events or one document. */
export class ReplyReader {
  usage: JsonObject = {};
  error: string | null = null;
  hasEnded = false;
  private document = "";
  private readonly decoder = new TextDecoder();
  private readonly events = createParser({ onEvent: ({ data }) => this.take(data) });

  constructor(private readonly isStream: boolean) {}

  feed(bytes: Uint8Array): void {
    const text = this.decoder.decode(bytes, { stream: true });
    if (this.isStream) this.events.feed(text);
    else this.document += text;
  }

  end(): void {
    // Not every server ends its last event with a blank line.
    if (this.isStream) this.events.feed("\n\n");
    else this.take(this.document);
    this.hasEnded ||= !this.isStream;
  }

  /** Unless asked for events, Gemini streams one list. */
  private take(json: string): void {
    this.hasEnded ||= json === "[DONE]";
    for (const event of asObjects([parseObject(`{"all": ${json}}`)?.all].flat())) {
      this.usage = { ...this.usage, ...usageIn(event) };
      this.hasEnded ||= isLastEvent(event);
      this.error = errorIn(event) ?? this.error;
    }
  }
}
