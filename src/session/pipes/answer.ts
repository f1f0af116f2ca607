// Checks what a caller inside a session sends. Any process in the session can write to the pipes.
import * as z from "zod/mini";
import type { Broker, OperationName, Reply } from "../../broker/broker.js";
import { parseRequest, REQUESTS } from "../../broker/requests.js";
import { toFailure, usageError } from "../../model/errors.js";
import type { Greeting } from "./wire.js";

declare const WARDEN_VERSION: string;

const greetingSchema = z.strictObject({
  version: z.string(),
  catalog: z.optional(z.string()),
  folder: z.optional(z.string()),
});
const numberSchema = z.object({ number: z.int() });
const questionSchema = z.strictObject({
  number: z.int(),
  name: z.enum(Object.keys(REQUESTS) as OperationName[]),
  request: z.unknown(),
});

function refusal(cause: string): Reply<never> {
  const error = usageError(cause, "use one version of warden throughout");
  return { notes: [], failure: toFailure(error) };
}

/** It quotes nothing of the message, since any part of that may be a value. */
export const MALFORMED = refusal("the session does not understand this request");
export const OTHER_VERSION = refusal(
  `this session runs warden ${WARDEN_VERSION}, and the call came from another version`,
);

/** Undefined unless it is the greeting of this very version. */
export function readGreeting(message: unknown): Greeting | undefined {
  const { data } = greetingSchema.safeParse(message);
  return data?.version === WARDEN_VERSION ? data : undefined;
}

/** The number that the answer must carry. Throws if the message has none. */
export function numberOf(message: unknown): number {
  return numberSchema.parse(message).number;
}

/** The broker sees only what the operation's schema returns, never the message itself. */
export function answerQuestion(broker: Broker, message: unknown): Promise<Reply<unknown>> {
  const { data: question } = questionSchema.safeParse(message);
  return question ? ask(broker, question.name, question.request) : Promise.resolve(MALFORMED);
}

// The parameter ties the operation to its request, which a plain union would not.
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters
function ask<Name extends OperationName>(
  broker: Broker,
  name: Name,
  request: unknown,
): Promise<Reply<unknown>> {
  const parsed = parseRequest(name, request);
  return parsed === undefined ? Promise.resolve(MALFORMED) : broker[name](parsed);
}
