import { encryptionTests } from "./suite/encryption.js";
import { storedFormatTests } from "./suite/stored-format.js";
import { emptySqlite } from "./support/database.js";

encryptionTests(emptySqlite);
storedFormatTests(emptySqlite);
