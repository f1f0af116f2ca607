/** The files that the hook guards, named once for it and for those who use them. */
export const STORE_KEY_FILE = "store.key";

export const FINGERPRINT_KEY_FILE = "fingerprint.key";

/** Under the config and state folders: a store of its own, for captures that the real one could not take. */
export const UNSENT_FOLDER = "unsent";

export const TOKEN_FILE = ".vault-token";
