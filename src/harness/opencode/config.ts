import { join } from "node:path";
import { type Env, homeFolder } from "../../os/folders.js";

export const openCodeFolder = (env: Env, home = homeFolder(env)): string =>
  join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
