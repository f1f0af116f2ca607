export interface Release {
  version: number;
  digest: string;
}

/** Every released block, oldest first. Never change or drop a line: an installed block depends on it. */
export const MANIFEST: readonly Release[] = [
  { version: 1, digest: "604a38e0d29a918f4cb7cfa10059c31abfb6514b44101678a419a551d7d2f86a" },
  { version: 2, digest: "684f781db7a371db0429716da6a2792e77305b9465e55c48a7cbc72c581ee3f5" },
  { version: 3, digest: "4ec43a776da90287c18a23cf94f42ae764b081134c473485e40be49c89682889" },
  { version: 4, digest: "6bb20df97fb54c9baefe4628909008f8daca0acf53547a9392f52d69c764491c" },
];
