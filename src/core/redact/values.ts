/** Finds where a value ends, once something has said where it starts. */

export interface Value {
  readonly start: number;
  readonly text: string;
  /** Empty for a bare value. It includes the backslashes of a quote inside escaped JSON. */
  readonly quote: string;
}

const OPENING_QUOTE = /[bfru$@]?("""|'''|\\{0,7}["'`])/y;
/** What follows the quote in `"token=" + value` or `input("Password: ")`, which ends a string and starts none. */
const AFTER_CLOSING_QUOTE =
  /\s|$|\\+n|[,;)\]}]{1,3}(?:[\s"'\\]|$)|\+[\w.]{1,20}(?:\+\\*["']|\)+(?:[\s;,]|$))|\.\w{1,20}\(/y;
const QUOTE_OR_LINE_END = /\\*["'`]|\\+|[\r\n]/g;

/** A separator ends a word only if another field or command follows, because passwords have them too. */
const WORD_END =
  /\s|["'`](?![A-Za-z\d])|\\{1,7}[nrt"']|[;&,](?:[\s&"']|\\+[nr"]|$|[\w.-]{1,40}(?: \w{1,20})?[=:])|<\//g;
const FIELD_END = /[;"\r\n]|'(?![A-Za-z\d])|\\{1,7}[nr"]/g;
const LINE_END = /[\r\n]| #|["'](?![A-Za-z\d])|\\{1,7}[nr"]/g;

const SHORT_WORD = 200;

export function readQuoted(text: string, at: number): Value | null {
  const [opening, quote] = matchFrom(OPENING_QUOTE, text, at) ?? [];
  if (opening === undefined || quote === undefined) return null;
  const start = at + opening.length;
  if (quote === '"""' || quote === "'''") {
    const end = text.indexOf(quote, start);
    return { start, text: text.slice(start, end < 0 ? undefined : end), quote };
  }
  const isEmpty = matchFrom(AFTER_CLOSING_QUOTE, text, start) !== null;
  return { start, text: isEmpty ? "" : text.slice(start, closingQuote(text, start, quote)), quote };
}

/** One shell word, or one field of a list. */
export function readWord(text: string, at: number): Value {
  const quoted = readQuoted(text, at);
  if (quoted) return quoted;
  const word = readUpTo(WORD_END, text, at);
  return { ...word, text: word.text.replace(/[,)]{1,3}$/, "") };
}

/** For a value that is likely to be spared and searched again, which would not take linear time. A long one is empty. */
export function readShortWord(text: string, at: number): Value {
  const word = readWord(text.slice(at, at + 2 * SHORT_WORD), 0);
  return { ...word, start: at + word.start, text: word.text.length > SHORT_WORD ? "" : word.text };
}

/** One field of a connection string, which may hold spaces. */
export function readField(text: string, at: number): Value {
  return readQuoted(text, at) ?? readUpTo(FIELD_END, text, at);
}

/** The rest of a line, or of the string that the line is in, without a comment. */
export function readLine(text: string, at: number): Value {
  return readQuoted(text, at) ?? readUpTo(LINE_END, text, at);
}

/** `pattern` is global or sticky. */
export function matchFrom(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function readUpTo(end: RegExp, text: string, start: number): Value {
  return { start, text: text.slice(start, matchFrom(end, text, start)?.index).trimEnd(), quote: "" };
}

/** A quote with more backslashes than the opening one is part of the value. Output may be cut before any closes it. */
function closingQuote(text: string, start: number, quote: string): number {
  for (let found = matchFrom(QUOTE_OR_LINE_END, text, start); found; found = QUOTE_OR_LINE_END.exec(text)) {
    const [mark] = found;
    if (mark === "\n" || mark === "\r" || quote.endsWith(mark)) return found.index;
  }
  return text.length;
}
