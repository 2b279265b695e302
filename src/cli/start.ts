#!/usr/bin/env node
import module from "node:module";

// Node 22 and later keep compiled code between runs, for what is loaded after this call.
(module as { enableCompileCache?(): void }).enableCompileCache?.();
await import("./main.js");
