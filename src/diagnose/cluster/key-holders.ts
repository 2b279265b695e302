import { KEY_RANGE } from "./similarity.js";

const NOBODY = -1;

/**
 * Who first gave each key. The keys are hashes, so each is kept at the place that its size suggests, or just after.
 * For a million keys that is several times faster than a `Map`, and leaves them nearly sorted, as SQLite likes them.
 */
export class KeyHolders {
  private readonly keys: Float64Array;
  private readonly holders: Int32Array;
  private size = 0;

  constructor(mostKeys: number) {
    this.keys = new Float64Array(2 * mostKeys + 1);
    this.holders = new Int32Array(this.keys.length).fill(NOBODY);
  }

  /** Gives the key's holder, which is `claimant` if it had none. */
  claim(key: number, claimant: number): number {
    const place = this.placeOf(key);
    if (this.holders[place] === NOBODY) {
      this.keys[place] = key;
      this.holders[place] = claimant;
      this.size++;
    }
    return this.holders[place] as number;
  }

  holderOf(key: number): number {
    return this.holders[this.placeOf(key)] as number;
  }

  list(): Float64Array {
    const { keys, holders } = this;
    const held = new Float64Array(this.size);
    for (let place = 0, filled = 0; place < keys.length; place++)
      if (holders[place] !== NOBODY) held[filled++] = keys[place] as number;
    return held;
  }

  private placeOf(key: number): number {
    const { keys, holders } = this;
    let place = Math.floor((key / KEY_RANGE) * (keys.length - 1));
    while (holders[place] !== NOBODY && keys[place] !== key) place = (place + 1) % keys.length;
    return place;
  }
}
