// The sandbox shares the person's terminal. This filter keeps it from typing there, for their shell to run later.
import { cannotIsolate, WITHOUT } from "./refusals.js";

/** Each way to call `ioctl` on a processor: the kernel's name for the ABI, and the call's number in it. */
const IOCTL: Partial<Record<NodeJS.Architecture, [abi: number, call: number][]>> = {
  x64: [
    [0xc000003e, 16],
    [0xc000003e, 0x40000202], // x32
    [0x40000003, 54], // i386
  ],
  arm64: [
    [0xc00000b7, 29],
    [0x40000028, 54], // 32-bit ARM
  ],
};
const TIOCSTI = 0x5412;
const TIOCLINUX = 0x541c;
/** Offsets in `seccomp_data`. The kernel ignores the upper half of the request. */
const CALL = 0;
const ABI = 4;
const REQUEST = 24;
const ALLOW = 0x7fff0000;
const EPERM = 0x00050001;

type Instruction = [code: number, skipIfEqual: number, skipIfNot: number, operand: number];
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const compare = (value: number, ifEqual: number, ifNot: number): Instruction => [
  0x15,
  ifEqual,
  ifNot,
  value,
];
const answer = (verdict: number): Instruction => [0x06, 0, 0, verdict];

/** A classic BPF program. */
export function terminalFilter(): Buffer {
  const calls = IOCTL[process.arch];
  if (!calls)
    throw cannotIsolate(`warden has no filter for ${process.arch}`, `use x64 or arm64, ${WITHOUT}`);
  const program = [
    ...calls.flatMap(([abi, call], at) => {
      const toRequest = 4 * (calls.length - 1 - at) + 1;
      return [load(ABI), compare(abi, 0, 2), load(CALL), compare(call, toRequest, 0)];
    }),
    answer(ALLOW),
    load(REQUEST),
    compare(TIOCSTI, 2, 0),
    compare(TIOCLINUX, 1, 0),
    answer(ALLOW),
    answer(EPERM),
  ];
  const bytes = Buffer.alloc(8 * program.length);
  program.forEach(([code, ifEqual, ifNot, operand], at) => {
    bytes.set([code, 0, ifEqual, ifNot], 8 * at);
    bytes.writeUInt32LE(operand, 8 * at + 4);
  });
  return bytes;
}
