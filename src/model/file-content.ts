/** The start of a regular file. */
export interface FileContent {
  bytes: Buffer;
  /** Its mode is 0600, as `--out` leaves it. */
  isPrivate: boolean;
}
