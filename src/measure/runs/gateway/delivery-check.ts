/** Which of some texts have been in a request. Clients indent and re-wrap what they load, so spacing is ignored. */
export class DeliveryCheck {
  private readonly missing: Set<string>;

  constructor(private readonly texts: readonly string[]) {
    this.missing = new Set(texts);
  }

  get seen(): string[] {
    return this.texts.filter((text) => !this.missing.has(text));
  }

  scan(request: unknown): void {
    if (this.missing.size === 0) return;
    const strings = stringsIn(request).map(evenlySpaced);
    for (const text of this.missing) {
      const wanted = evenlySpaced(text);
      if (strings.some((each) => each.includes(wanted))) this.missing.delete(text);
    }
  }
}

function stringsIn(json: unknown): string[] {
  const values = [json];
  for (const value of values) {
    if (typeof value === "object" && value !== null) for (const inner of Object.values(value)) values.push(inner);
  }
  return values.filter((value) => typeof value === "string");
}

function evenlySpaced(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
