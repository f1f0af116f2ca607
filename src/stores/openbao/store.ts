import { type Catalog, groupBySecret, servedLanes } from "../../model/catalog.js";
import type { Fields, Secret } from "../../model/secret.js";
import {
  type AnnotationChanges,
  type Identity,
  locate,
  type Metadata,
  MissingSecret,
  PROPOSALS_MOUNT,
  type Reading,
  type ReadOptions,
  type SecretRef,
  type Store,
  writeConflict,
  type WriteOptions,
} from "../../model/store.js";
import { annotate } from "./annotate.js";
import { type Client, repeatablePost } from "./client.js";
import { ignoringStatus, NO_MESSAGE, rejected, Rejection } from "./failures.js";
import { identify } from "./identity.js";
import { checkKvVersion, findMount, kvPath, requireProposalsMount, writablePath } from "./mounts.js";
import { MANY_SECRETS } from "./names.js";
import { readSecret } from "./read.js";
import { type KvMetadata, metadataFrom } from "./replies.js";
import { DeniedToRole, grants, type NeededAccess, Roles } from "./roles.js";
import { unwrap, wrap } from "./wrapping.js";

export class OpenBaoStore implements Store {
  readonly kind = "openbao";

  readonly roles: Roles;
  #withPublic: ReturnType<typeof groupBySecret> | undefined;
  #metadataReads = 0;
  #reportToken: Promise<Secret | undefined> | undefined;
  readonly #mounts = new Map<string, ReturnType<typeof findMount>>();

  constructor(
    readonly client: Client,
    private readonly catalog: Pick<Catalog, "name" | "lanes">,
  ) {
    this.roles = new Roles(this.client, catalog);
  }

  read(ref: SecretRef, options: ReadOptions = {}): Promise<Reading> {
    this.#withPublic ??= groupBySecret(servedLanes(this.catalog).filter((lane) => lane.public));
    const publicFields = new Set(this.#withPublic.get(locate(ref))?.flatMap((lane) => lane.public ?? []));
    return this.#withContext("read", ref, () =>
      readSecret(this, ref, [...publicFields], options).catch(async (error: unknown) => {
        if (error instanceof MissingSecret && error.version === 0) await this.#checkEngine(ref);
        throw error;
      }),
    );
  }

  async readDeleted(ref: SecretRef, version: number): Promise<Fields> {
    const request = repeatablePost(kvPath(ref, "undelete"), { versions: [version] });
    await this.#withContext("undelete", ref, () => this.client.send(request));
    try {
      return (await this.read(ref, { version })).fields;
    } finally {
      await this.softDelete(ref, version);
    }
  }

  metadata(ref: SecretRef): Promise<Metadata | undefined> {
    return this.#withContext("read the metadata of", ref, async () => {
      const path = kvPath(ref, "metadata");
      if (++this.#metadataReads === MANY_SECRETS)
        this.#reportToken = this.roles.reportToken(ref.mount).catch(() => undefined);
      const token = await this.#reportToken;
      const get = (token?: Secret): Promise<KvMetadata | undefined> =>
        this.client.get<KvMetadata>(path, { token }).catch(ignoringStatus(404, NO_MESSAGE));
      const data = await get(token).catch((error: unknown) => {
        // That token is short-lived, and covers only the class's lanes.
        if (!token || !rejected(error, 403)) throw error;
        return get();
      });
      if (data) return metadataFrom(data);
      await this.#checkEngine(ref);
      return undefined;
    });
  }

  annotate(ref: SecretRef, changes: AnnotationChanges): Promise<void> {
    return this.#withContext("change the metadata of", ref, () => annotate(this, ref, changes));
  }

  async write(
    ref: SecretRef,
    fields: Fields,
    { cas, annotations, onUnrecorded }: WriteOptions,
  ): Promise<number> {
    if (ref.mount === PROPOSALS_MOUNT) await this.assertWritable(ref, { cas });
    const version = await this.#withContext("write", ref, async () => {
      const body = ref.engine === "kv2" ? { options: { cas }, data: fields } : fields;
      const request = { method: "POST", path: writablePath(ref), body } as const;
      try {
        const { reply } = await this.roles.send<{ version: number }>(request, writeNeed(cas));
        return ref.engine === "kv2" ? reply.data.version : 0;
      } catch (error) {
        if (rejected(error, 400, /check-and-set/)) throw writeConflict(ref);
        // A creator that may not update gets 403 when it loses a race.
        const denied = rejected(error, 403) || error instanceof DeniedToRole;
        if (denied && cas === 0 && (await this.metadata(ref).catch(() => undefined)))
          throw writeConflict(ref);
        throw error;
      }
    });
    // After the data: metadata alone would make the secret exist for a token that may only create.
    if (annotations && ref.engine === "kv2") await this.annotate(ref, annotations).catch(onUnrecorded);
    return version;
  }

  assertWritable(ref: SecretRef, { cas }: Pick<WriteOptions, "cas">): Promise<void> {
    return this.#withContext("write", ref, async () => {
      const path = writablePath(ref);
      const need = writeNeed(cas);
      const { direct, mintPath } = await this.roles.findRoute(path, need);
      if (ref.mount === PROPOSALS_MOUNT) await requireProposalsMount(this.client, direct);
      else if (mintPath !== undefined) {
        const ofRole = await this.roles.capabilitiesOfRole(mintPath);
        if (!grants(ofRole, path, need.capability)) throw new DeniedToRole(mintPath, path, need.capability);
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
    });
  }

  list(ref: SecretRef): Promise<string[]> {
    return this.#withContext("list", ref, async () => {
      const path = ref.engine === "kv2" ? kvPath(ref, "metadata") : locate(ref).replace(/\/$/, "");
      // Until the first proposal, its mount need not exist.
      const absent = ref.mount === PROPOSALS_MOUNT ? undefined : NO_MESSAGE;
      const listing = this.client.get<{ keys?: string[] }>(path, { method: "LIST" });
      return (await listing.catch(ignoringStatus(404, absent)))?.keys ?? [];
    });
  }

  fieldNames(ref: SecretRef): Promise<string[]> {
    return this.#withContext("list the fields of", ref, async () => {
      const path = kvPath(ref, "subkeys");
      const data = await this.client.get<{ subkeys: object }>(path).catch(ignoringStatus(404, NO_MESSAGE));
      if (!data) throw new MissingSecret(ref);
      return Object.keys(data.subkeys);
    });
  }

  wrap(fields: Fields, ttlSeconds: number): Promise<Secret> {
    return this.client.withErrorContext("wrap a value", () => wrap(this.client, fields, ttlSeconds));
  }

  unwrap(token: Secret): Promise<Fields> {
    return this.client.withErrorContext("unwrap the token", () => unwrap(this.client, token));
  }

  identity(): Promise<Identity | undefined> {
    return this.client.withErrorContext("look itself up", () => identify(this.client));
  }

  /** `verb` and the secret's name complete "the token may not ...". */
  #withContext<T>(verb: string, ref: SecretRef, work: () => Promise<T>): Promise<T> {
    return this.client.withErrorContext(`${verb} ${locate(ref)}`, work);
  }

  async #checkEngine(ref: SecretRef): Promise<void> {
    const mount = this.#mounts.get(ref.mount) ?? findMount(this.client, ref.mount);
    this.#mounts.set(ref.mount, mount);
    checkKvVersion(ref, await mount);
  }
}

function writeNeed(cas: number): NeededAccess {
  return { capability: cas === 0 ? "create" : "update", role: "write" };
}
