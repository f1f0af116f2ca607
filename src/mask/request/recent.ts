/** A map that forgets what has gone unused for long, so that its size is bounded. */
export class RecentMap<T> {
  #current = new Map<string, T>();
  #older = new Map<string, T>();
  #weight = 0;

  constructor(
    private readonly capacity: number,
    private readonly weigh: (value: T) => number = () => 1,
  ) {}

  get(key: string): T | undefined {
    const value = this.#current.get(key) ?? this.#older.get(key);
    if (value !== undefined && !this.#current.has(key)) this.set(key, value);
    return value;
  }

  set(key: string, value: T): void {
    this.#current.set(key, value);
    this.#weight += this.weigh(value);
  }

  /** Once full, forgets what has not been used since it was last full. Only this call forgets. */
  trim(): void {
    if (this.#weight <= this.capacity) return;
    this.#older = this.#current;
    this.#current = new Map();
    this.#weight = 0;
  }
}
