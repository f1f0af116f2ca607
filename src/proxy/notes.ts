const MOST_NOTES = 10;

/** What the user should hear from the proxies. Each is told once, to whoever asks first. */
export class Notes {
  readonly #all = new Set<string>();
  #told = 0;
  #hasEnded = false;
  #wake: (() => void) | undefined;

  add(message: string): void {
    if (this.#all.size < MOST_NOTES) this.#all.add(message);
    if (this.#all.size > this.#told) this.#wake?.();
  }

  /** Waits for new ones. There are none only at the end. */
  async next(): Promise<string[]> {
    if (this.#all.size === this.#told && !this.#hasEnded)
      await new Promise<void>((resolve) => (this.#wake = resolve));
    return this.#take();
  }

  /** Returns those that are left. */
  end(): string[] {
    this.#hasEnded = true;
    this.#wake?.();
    return this.#take();
  }

  #take(): string[] {
    const untold = [...this.#all].slice(this.#told);
    this.#told = this.#all.size;
    return untold;
  }
}
