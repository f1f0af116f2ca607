import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { eventsDelivered } from "../../src/credentials/folder-watch.js";
import { ProjectFiles } from "../../src/credentials/project-files.js";
import { createSandbox } from "../support/sandbox.js";

// The limits belong to the whole machine, so a test may not really reach them.
vi.mock("node:fs", async (original) => {
  const real = await original<typeof fs>();
  const spied = ["watch", "statSync", "statfsSync", "readFileSync"].map((name) => [
    name,
    vi.fn(real[name]),
  ]);
  return { ...real, ...Object.fromEntries(spied) };
});
afterEach(() => void vi.resetAllMocks());

const TMPFS = 0x01021994;
const NFS = 0x6969;

/** Twenty folders, listed after their times have settled. */
async function watched(fileSystem = TMPFS) {
  vi.mocked(fs.statfsSync).mockReturnValue({ type: fileSystem });
  const box = createSandbox();
  for (let at = 0; at < 20; at++) fs.mkdirSync(box.path(`f${at}`));
  await sleep(50);
  const onDotenv = vi.fn();
  const project = new ProjectFiles([box.project], box.home, { onDotenv });
  project.refresh();
  const expectFound = async (file: string) => {
    box.write(file, "");
    await eventsDelivered();
    project.refresh();
    expect([...project.files.keys()]).toContain(box.path(file));
  };
  return { ...box, project, onDotenv, expectFound };
}

const silentWatcher = () => ({ on: vi.fn(), close: vi.fn() });

test("a file system that reports late or never is not trusted", async () => {
  vi.mocked(fs.watch).mockImplementation(silentWatcher);
  await (await watched(NFS)).expectFound("f7/.env");
});

test("a dotenv file in a new folder is noticed before any request", async () => {
  const { write, path, onDotenv } = await watched();
  await vi.waitFor(
    () => {
      write(`new${Date.now()}/.env`, "");
      expect(onDotenv).toHaveBeenCalledWith(expect.stringContaining(path("new")));
    },
    { timeout: 10_000, interval: 200 },
  );
});

describe.runIf(process.platform === "linux")("with inotify", () => {
  test("a folder that has not changed is not looked at", async () => {
    const { project, path, expectFound } = await watched();
    vi.mocked(fs.statSync).mockClear();
    project.refresh();
    expect(vi.mocked(fs.statSync).mock.calls.map(([folder]) => folder)).toEqual([path(".")]);
    await expectFound("f7/.env");
  });

  test("a quarter of the user's watches are taken at most", async () => {
    vi.mocked(fs.readFileSync).mockReturnValue("40\n");
    const { expectFound } = await watched();
    expect(fs.watch).toHaveBeenCalledTimes(10);
    await expectFound("f9/.env");
  });

  test("all watches are given back when the user has none left", async () => {
    const watchers = [];
    vi.mocked(fs.watch).mockImplementation(() => {
      if (watchers.length === 15)
        throw Object.assign(new Error("no watch is left"), { code: "ENOSPC" });
      watchers.push(silentWatcher());
      return watchers.at(-1);
    });
    const { project, expectFound } = await watched();
    for (const { close } of watchers) expect(close).toHaveBeenCalled();
    project.refresh();
    await expectFound("f1/.env");
    expect(fs.watch).toHaveBeenCalledTimes(16);
  });

  test("a file is found though the queue has dropped its event", async () => {
    const { path, expectFound } = await watched();
    const queueSize = Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
    // Equal events in a row would be merged.
    for (let at = 0; at <= queueSize; at++) fs.appendFileSync(path(`f0/${at % 2}.log`), "x");
    await expectFound("f7/.env");
  });
});
