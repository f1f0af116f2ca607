import { fstatSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { Writable } from "node:stream";

export interface Sink {
  /** Writes as much as the reader has room for at once, and returns how much that was. */
  writeNow(bytes: Buffer): number;
  /** Calls `done` once the bytes are with the system, or with the reason why they cannot be. */
  write(bytes: Buffer, done: (error?: Error | null) => void): void;
  /** How many bytes the reader has yet to make room for. */
  backlog(): number;
  /** Drops whatever a reader has not taken. */
  abandon(): void;
}

/** warden's stdout or stderr. A stalled reader never blocks the process, so signals still get through. */
export function openSink(fd: 1 | 2): Sink {
  const target = fstatSync(fd);
  const canStall = target.isFIFO() || target.isSocket();
  // Node's own stream for these cannot be closed with a write under way.
  const stream = canStall
    ? new Socket({ fd, readable: false })
    : process[fd === 1 ? "stdout" : "stderr"];
  stream.on("error", () => undefined);
  return {
    // The socket has made the descriptor non-blocking. Passing by its stream saves a tenth of the time.
    writeNow(bytes) {
      if (!canStall || stream.writableLength > 0 || !stream.writable) return 0;
      try {
        return writeSync(fd, bytes);
      } catch {
        // The pipe is full, or else `write` meets the same error and reports it.
        return 0;
      }
    },
    // Not `stream.write`, which on stderr is muted to silence NODE_DEBUG.
    write: (bytes, done) => void Writable.prototype.write.call(stream, bytes, "binary", done),
    backlog: () => stream.writableLength,
    abandon: () => void stream.destroy(),
  };
}
