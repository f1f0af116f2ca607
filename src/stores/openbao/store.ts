import { type Catalog, lanesOn } from "../../model/catalog/catalog.js";
import { ignoring } from "../../model/errors.js";
import type { Fields, Secret } from "../../model/secret.js";
import type {
  ListOptions,
  Reading,
  ReadOptions,
  Retention,
  VersionList,
  WriteBase,
  WriteOptions,
} from "../../model/source.js";
import {
  type AnnotationChanges,
  dataPath,
  type Identity,
  locate,
  MissingSecret,
  PROPOSALS_MOUNT,
  type SecretRef,
  type StoreUser,
  writeConflict,
} from "../../model/store.js";
import type { KeyValueStore } from "../key-value.js";
import { identify } from "./access/identity.js";
import { MANY_SECRETS } from "./access/names.js";
import {
  DeniedToRole,
  grants,
  type NeededAccess,
  parseRules,
  type RoleReply,
  Roles,
} from "./access/roles.js";
import type { ServerClient } from "./connection/client.js";
import { ignoringStatus, NO_MESSAGE, rejected, Rejection } from "./connection/failures.js";
import { repeatablePost } from "./connection/request.js";
import { retryWhileStale } from "./connection/retry.js";
import { annotate } from "./kv/annotate.js";
import { checkKvVersion, findMount, kvPath, requireProposalsMount } from "./kv/mounts.js";
import { readSecret } from "./kv/read.js";
import { type KvMetadata, metadataFrom } from "./kv/replies.js";
import { retentionOf } from "./kv/retention.js";
import { unwrap, wrap } from "./kv/wrapping.js";

export class OpenBaoStore implements KeyValueStore {
  readonly isShared = true;
  readonly user: StoreUser;

  readonly roles: Roles;
  #reportToken: Promise<Secret | undefined> | undefined;
  #identity: Promise<Identity | undefined> | undefined;
  readonly #mounts = new Map<string, ReturnType<typeof findMount>>();
  readonly #mountVersions = new Map<string, Promise<number | undefined>>();

  constructor(
    readonly client: ServerClient,
    private readonly catalog: Pick<Catalog, "name" | "lanes">,
  ) {
    this.user = client.user;
    this.roles = new Roles(this.client, catalog);
  }

  read(ref: SecretRef, options: ReadOptions = {}): Promise<Reading> {
    return this.#withContext("read", ref, async () => {
      const publicFields = new Set(lanesOn(this.catalog, ref).flatMap((lane) => lane.public ?? []));
      const read = (): Promise<Reading | MissingSecret> =>
        readSecret(this, ref, [...publicFields], options);
      const isLatest = options.version === undefined;
      const found = await (isLatest
        ? this.client.ownWrites.caughtUp(ref, read, (reply) => reply)
        : read());
      if (!(found instanceof MissingSecret)) return found;
      if (found.version === 0) await this.#checkEngine(ref);
      throw found;
    });
  }

  async readDeleted(ref: SecretRef, version: number): Promise<Fields> {
    const request = repeatablePost(kvPath(ref, "undelete"), { versions: [version] });
    await this.#withContext("undelete", ref, () => this.client.send(request));
    try {
      const isStillDeleted = async (error: unknown): Promise<boolean> =>
        error instanceof MissingSecret &&
        (await this.metadata(ref))?.versions.find((kept) => kept.version === version)?.state !==
          "destroyed";
      const read = (): Promise<Reading> => this.read(ref, { version, fresh: true });
      return (await retryWhileStale(isStillDeleted, read)).fields;
    } finally {
      await this.softDelete(ref, version);
    }
  }

  metadata(
    ref: SecretRef,
    { fresh, oneOf = 1 }: ListOptions = {},
  ): Promise<VersionList | undefined> {
    return this.#withContext("read the metadata of", ref, async () => {
      const path = kvPath(ref, "metadata");
      const isLongReport = oneOf > MANY_SECRETS;
      if (isLongReport)
        this.#reportToken ??= this.roles.reportToken(ref.mount).catch(() => undefined);
      const token = isLongReport ? await this.#reportToken : undefined;
      const get = (token?: Secret): Promise<KvMetadata | undefined> =>
        this.client.get<KvMetadata>(path, { token, fresh }).catch(ignoringStatus(404, NO_MESSAGE));
      const read = (): Promise<KvMetadata | undefined> =>
        get(token).catch((error: unknown) => {
          // That token is short-lived, and may not cover this lane.
          if (!token || !rejected(error, 403)) throw error;
          return get();
        });
      const data = await this.client.ownWrites.caughtUp(ref, read, (found) => ({
        version: found?.current_version ?? 0,
        annotations: found?.custom_metadata ?? {},
      }));
      if (data) return metadataFrom(data);
      await this.#checkEngine(ref);
      return undefined;
    });
  }

  async retention(ref: SecretRef, base: WriteBase): Promise<Retention> {
    const [metadata, ofMount] = await Promise.all([
      this.metadata(ref, { fresh: true }).catch(ignoring("denied")),
      this.mountVersions(ref),
    ]);
    return retentionOf(base, metadata, ofMount);
  }

  mountVersions(ref: SecretRef): Promise<number | undefined> {
    const ask = async (): Promise<number | undefined> =>
      (
        await this.client
          .get<{ max_versions?: number }>(`${ref.mount}/config`)
          .catch(ignoringStatus([403, 404]))
      )?.max_versions;
    const versions =
      this.#mountVersions.get(ref.mount) ?? this.#withContext("read the settings of", ref, ask);
    this.#mountVersions.set(ref.mount, versions);
    return versions;
  }

  async annotate(ref: SecretRef, changes: AnnotationChanges): Promise<void> {
    await this.#withContext("change the metadata of", ref, () => annotate(this, ref, changes));
    // A standby that shows this approval shows all earlier ones too, so later reads wait for it.
    if (isProposal(ref)) this.client.ownWrites.note(ref, { annotations: changes });
  }

  async write(
    ref: SecretRef,
    fields: Fields,
    { cas, annotations, onUnrecorded }: WriteOptions,
  ): Promise<number> {
    if (isProposal(ref)) await this.assertWritable(ref, { cas });
    const version = await this.#withContext("write", ref, async () => {
      const body = ref.engine === "kv2" ? { options: { cas }, data: fields } : fields;
      const request = { method: "POST", path: dataPath(ref), body } as const;
      try {
        const send = (): Promise<RoleReply<{ version: number }>> =>
          this.roles.send(request, writeNeed(cas));
        const { reply } = await retryWhileStale((error) => this.#isBehind(error, ref, cas), send);
        if (ref.engine !== "kv2") return 0;
        this.client.ownWrites.note(ref, { version: reply.data.version });
        return reply.data.version;
      } catch (error) {
        if (rejected(error, 400, /check-and-set/)) throw writeConflict(ref);
        // A creator that may not update gets 403 when it loses a race.
        const denied = rejected(error, 403) || error instanceof DeniedToRole;
        if (denied && cas === 0) {
          const exists = await this.metadata(ref, { fresh: true }).catch(() => undefined);
          if (exists) throw writeConflict(ref);
        }
        throw error;
      }
    });
    // Annotating first would create the secret, and a create-only token could then not write it.
    if (annotations && ref.engine === "kv2")
      await this.annotate(ref, annotations).catch(onUnrecorded);
    return version;
  }

  /** Whether a standby refused a write only because it has not yet seen the latest version or mount. */
  async #isBehind(error: unknown, ref: SecretRef, cas: number): Promise<boolean> {
    if (ref.engine !== "kv2" || !(rejected(error, 400, /check-and-set/) || rejected(error, 404)))
      return false;
    if (!(await this.client.standby.isAnswering())) return false;
    return this.metadata(ref, { fresh: true }).then(
      (metadata) => (metadata?.currentVersion ?? 0) === cas,
      () => false,
    );
  }

  assertWritable(ref: SecretRef, { cas }: Pick<WriteOptions, "cas">): Promise<void> {
    return this.#withContext("write", ref, async () => {
      const path = dataPath(ref);
      const need = writeNeed(cas);
      const { direct, mintPath } = await this.roles.findRoute(path, need);
      if (ref.mount === PROPOSALS_MOUNT) await requireProposalsMount(this.client, direct);
      else if (mintPath !== undefined) {
        const ofRole = parseRules(await this.roles.policyOfRole(mintPath));
        if (!grants(ofRole, path, need.capability))
          throw new DeniedToRole(mintPath, path, need.capability);
      } else if (!direct) throw new Rejection(403);
    });
  }

  softDelete(ref: SecretRef, version: number): Promise<void> {
    return this.#withContext("delete", ref, async () => {
      const request = repeatablePost(kvPath(ref, "delete"), { versions: [version] });
      await this.roles.send(request, { capability: "update", role: "write" });
    });
  }

  purge(ref: SecretRef): Promise<void> {
    return this.#withContext("destroy", ref, async () => {
      await this.client.send({ method: "DELETE", path: kvPath(ref, "metadata"), repeatable: true });
      this.client.ownWrites.forget(ref);
    });
  }

  list(ref: SecretRef, { fresh }: ListOptions = {}): Promise<string[]> {
    return this.#withContext("list", ref, async () => {
      const path = ref.engine === "kv2" ? kvPath(ref, "metadata") : locate(ref).replace(/\/$/, "");
      // Until the first proposal, its mount need not exist.
      return this.client.list(path, fresh).catch((error: unknown) => {
        if (ref.mount === PROPOSALS_MOUNT && rejected(error, 404)) return [];
        throw error;
      });
    });
  }

  fieldNames(ref: SecretRef): Promise<string[]> {
    return this.#withContext("list the fields of", ref, async () => {
      const path = kvPath(ref, "subkeys");
      const found = await this.roles
        .send<{ subkeys: object }>(
          { method: "GET", path },
          { capability: "read", role: "delivery" },
        )
        .catch(ignoringStatus(404, NO_MESSAGE));
      if (!found) throw new MissingSecret(ref);
      return Object.keys(found.reply.data.subkeys);
    });
  }

  wrap(fields: Fields, ttlSeconds: number): Promise<Secret> {
    return this.client.withErrorContext("wrap a value", () =>
      wrap(this.client, fields, ttlSeconds),
    );
  }

  unwrap(token: Secret): Promise<Fields> {
    return this.client.withErrorContext("unwrap the token", () => unwrap(this.client, token));
  }

  identity(): Promise<Identity | undefined> {
    return (this.#identity ??= this.client.withErrorContext("look itself up", () =>
      identify(this.client),
    ));
  }

  /** `verb` and the secret's name complete "the token may not ...". */
  #withContext<T>(verb: string, ref: SecretRef, work: () => Promise<T>): Promise<T> {
    return this.client.withErrorContext(`${verb} ${locate(ref)}`, work);
  }

  async #checkEngine(ref: SecretRef): Promise<void> {
    if (isRecord(ref)) return;
    const mount = this.#mounts.get(ref.mount) ?? findMount(this.client, ref.mount);
    this.#mounts.set(ref.mount, mount);
    checkKvVersion(ref, await mount);
  }
}

/** No catalog's name starts with `_`. */
const isRecord = ({ mount, path }: SecretRef): boolean =>
  mount === PROPOSALS_MOUNT && /^_\w/.test(path);

const isProposal = (ref: SecretRef): boolean => ref.mount === PROPOSALS_MOUNT && !isRecord(ref);

function writeNeed(cas: number): NeededAccess {
  return { capability: cas === 0 ? "create" : "update", role: "write" };
}
