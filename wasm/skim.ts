/**
 * Checks one line of JSON and copies out the fields that a reader wants. Most of a transcript is text
 * that nobody reads, and this steps over it sixteen bytes at a time, where `JSON.parse` would decode and copy it.
 *
 * This is AssemblyScript, built into `dist/skim.wasm`. `src/diagnose/harvest/skim.ts` lays out its memory.
 *
 * Every function takes the address at which something starts and returns the address just past it, or GIVE_UP.
 * The line ends in a newline, which nothing accepts, so there is no other bound to check.
 */

const GIVE_UP: usize = 0;
const MAX_DEPTH = 200;

/** In a table of fields, these stand in place of the address of an inner table. So does 1, for "keep it whole". */
const UNWANTED: usize = 0;
/** Only where the value starts and ends is kept. */
const DEFERRED: usize = 2;
/** The whole line is ignored if this field's value is in the table of ignored values. */
const IGNORED_IF: usize = 3;

const TABLES: usize = 1024;
const KEPT: usize = 64 * 1024;
/** Short of the window by more than one step can add: brackets to the greatest depth, or a copy's overshoot. */
const KEPT_LIMIT: usize = 1023 * 1024;

const TAB = 0x09;
const NEWLINE = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const PLUS = 0x2b;
const COMMA = 0x2c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const COLON = 0x3a;
const OPEN_ARRAY = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const LOWER_CASE_BIT = 0x20;
const EVEN_BITS = 0x5555;

/** Four letters each, as they lie in memory. */
const TRUE: u32 = 0x65757274;
const NULL: u32 = 0x6c6c756e;
const FALS: u32 = 0x736c6166;

/** The end of what has been kept. */
let written: usize = 0;
let ignoredValues: usize = 0;
let isIgnored = false;
let hadEscape = false;

/** Returns the address of the line's newline. It gives up on all but exactly one valid JSON object. */
export function skim(start: usize, fields: usize, ignored: usize): usize {
  written = KEPT;
  ignoredValues = ignored;
  isIgnored = false;
  const first = pastSpace(start);
  const last = byteAt(first) === OPEN_OBJECT ? pastValue(first, fields, 0) : GIVE_UP;
  return last !== GIVE_UP && byteAt(pastSpace(last)) === NEWLINE ? pastSpace(last) : GIVE_UP;
}

/** How much was kept of the last line: nothing, if it is to be ignored. */
export function keptLength(): usize {
  return isIgnored ? 0 : written - KEPT;
}

function pastValue(start: usize, fields: usize, depth: i32): usize {
  const first = byteAt(start);
  const isContainer = first === OPEN_OBJECT || first === OPEN_ARRAY;
  if (isContainer && fields >= TABLES) return pastContainer(start, fields, depth + 1);
  const end = isContainer ? pastContainer(start, UNWANTED, depth + 1) : pastScalar(start);
  if (end === GIVE_UP || fields === UNWANTED) return end;
  if (fields === DEFERRED) return keepSpan(start, end);
  if (fields === IGNORED_IF)
    isIgnored = first === QUOTE && lookUp(ignoredValues, start + 1, <u32>(end - start - 2)) !== UNWANTED;
  return keep(start, end);
}

/** An array's fields apply to each of its items. */
function pastContainer(start: usize, fields: usize, depth: i32): usize {
  if (depth > MAX_DEPTH) return GIVE_UP;
  const isObject = byteAt(start) === OPEN_OBJECT;
  const close = isObject ? CLOSE_OBJECT : CLOSE_ARRAY;
  if (fields !== UNWANTED) put(byteAt(start));
  const firstMember = written;

  let at = pastSpace(start + 1);
  for (let hasMore = byteAt(at) !== close; hasMore; ) {
    const key = at;
    let inner = fields;
    if (isObject) {
      hadEscape = false;
      const keyEnd = byteAt(key) === QUOTE ? pastString(key) : GIVE_UP;
      if (keyEnd === GIVE_UP) return GIVE_UP;
      at = pastSpace(keyEnd);
      if (byteAt(at) !== COLON) return GIVE_UP;
      at = pastSpace(at + 1);
      if (fields !== UNWANTED) {
        // A key with an escape in it could spell a wanted name.
        if (hadEscape) return GIVE_UP;
        inner = lookUp(fields, key + 1, <u32>(keyEnd - key - 2));
      }
    }
    if (inner !== UNWANTED) {
      if (written !== firstMember) put(COMMA);
      if (keep(key, at) === GIVE_UP) return GIVE_UP;
    }
    at = pastValue(at, inner, depth);
    if (at === GIVE_UP) return GIVE_UP;
    at = pastSpace(at);
    hasMore = byteAt(at) === COMMA;
    if (hasMore) at = pastSpace(at + 1);
  }
  if (byteAt(at) !== close) return GIVE_UP;
  if (fields !== UNWANTED) put(close);
  return at + 1;
}

/** A table is a run of entries: the name's length, the inner table, the name. A length of 0 ends it. */
function lookUp(fields: usize, name: usize, length: u32): usize {
  for (let entry = fields; load<u32>(entry) !== 0; entry += 8 + load<u32>(entry)) {
    if (load<u32>(entry) === length && areEqual(entry + 8, name, length)) return load<u32>(entry + 4);
  }
  return UNWANTED;
}

function areEqual(first: usize, second: usize, length: u32): bool {
  for (let index: u32 = 0; index < length; index++) if (byteAt(first + index) !== byteAt(second + index)) return false;
  return true;
}

function pastScalar(start: usize): usize {
  if (byteAt(start) === QUOTE) return pastString(start);
  const word = load<u32>(start);
  if (word === TRUE || word === NULL) return start + 4;
  if (word === FALS) return byteAt(start + 4) === 0x65 ? start + 5 : GIVE_UP;
  return pastNumber(start);
}

function pastString(start: usize): usize {
  for (let at = start + 1; ; at += 16) {
    const bytes = v128.load(at);
    const stops = i8x16.bitmask(v128.or(v128.or(whereIs(QUOTE, bytes), whereIs(BACKSLASH, bytes)), controlsIn(bytes)));
    if (stops === 0) continue;
    const stop = at + ctz(stops);
    if (byteAt(stop) === QUOTE) return stop + 1;
    hadEscape = true;
    return pastEscapedText(stop);
  }
}

/**
 * The rest of a string. Code and logs have an escape on every line, too many to branch on, so the common ones are
 * found by arithmetic: adding its first bit to a run of backslashes carries to the run's end, and shows its parity.
 */
function pastEscapedText(start: usize): usize {
  let at = start;
  let isFirstEscaped = 0;
  while (true) {
    const bytes = v128.load(at);
    const quotes = i8x16.bitmask(whereIs(QUOTE, bytes));
    const backslashes = i8x16.bitmask(whereIs(BACKSLASH, bytes));
    const runs = backslashes & ~isFirstEscaped;
    const followers = (runs << 1) | isFirstEscaped;
    const carried = (runs & ~EVEN_BITS & ~followers) + runs;
    const escaped = (EVEN_BITS ^ (carried << 1)) & followers & 0xffff;
    const common = quotes | backslashes | i8x16.bitmask(v128.or(whereIs(0x6e, bytes), whereIs(0x74, bytes)));
    const stops = (quotes & ~escaped) | (escaped & ~common) | i8x16.bitmask(controlsIn(bytes));
    if (stops === 0) {
      at += 16;
      isFirstEscaped = carried >> 16;
      continue;
    }
    const stop = at + ctz(stops);
    if (((escaped >> ctz(stops)) & 1) === 0) return byteAt(stop) === QUOTE ? stop + 1 : GIVE_UP;
    at = pastRareEscape(stop);
    if (at === GIVE_UP) return GIVE_UP;
    isFirstEscaped = 0;
  }
}

function whereIs(byte: i32, bytes: v128): v128 {
  return i8x16.eq(bytes, i8x16.splat(<i8>byte));
}

function controlsIn(bytes: v128): v128 {
  return i8x16.lt_u(bytes, i8x16.splat(<i8>SPACE));
}

/** From the letter after the backslash: r / b f, or u. */
function pastRareEscape(start: usize): usize {
  const letter = byteAt(start);
  if (letter === 0x72 || letter === 0x2f || letter === 0x62 || letter === 0x66) return start + 1;
  const isUnicode = letter === 0x75 && isHex(start + 1) && isHex(start + 2) && isHex(start + 3) && isHex(start + 4);
  return isUnicode ? start + 5 : GIVE_UP;
}

function pastNumber(start: usize): usize {
  let at = byteAt(start) === MINUS ? start + 1 : start;
  at = byteAt(at) === ZERO ? at + 1 : pastDigits(at);
  if (at !== GIVE_UP && byteAt(at) === POINT) at = pastDigits(at + 1);
  if (at === GIVE_UP || (byteAt(at) | LOWER_CASE_BIT) !== 0x65) return at;
  return pastDigits(byteAt(at + 1) === PLUS || byteAt(at + 1) === MINUS ? at + 2 : at + 1);
}

function pastDigits(start: usize): usize {
  let at = start;
  while (isDigit(at)) at++;
  return at === start ? GIVE_UP : at;
}

function pastSpace(start: usize): usize {
  let at = start;
  while (byteAt(at) <= SPACE && (byteAt(at) === SPACE || byteAt(at) === TAB || byteAt(at) === RETURN)) at++;
  return at;
}

function isDigit(at: usize): bool {
  return <u32>(byteAt(at) - ZERO) < 10;
}

function isHex(at: usize): bool {
  return isDigit(at) || <u32>((byteAt(at) | LOWER_CASE_BIT) - 0x61) < 6;
}

function byteAt(at: usize): i32 {
  return load<u8>(at);
}

function put(byte: i32): void {
  store<u8>(written++, byte);
}

function keepSpan(start: usize, end: usize): usize {
  put(OPEN_ARRAY);
  putNumber(start);
  put(COMMA);
  putNumber(end);
  put(CLOSE_ARRAY);
  return end;
}

function putNumber(number: usize): void {
  if (number >= 10) putNumber(number / 10);
  put(ZERO + <i32>(number % 10));
}

/** Most copies are a few bytes, for which `memory.copy` is a slow call out of WebAssembly. */
function keep(start: usize, end: usize): usize {
  const length = end - start;
  if (written + length > KEPT_LIMIT) return GIVE_UP;
  for (let offset: usize = 0; offset < length; offset += 16) v128.store(written + offset, v128.load(start + offset));
  written += length;
  return end;
}
