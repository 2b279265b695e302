#!/usr/bin/env node
import { startSpareThread } from "../diagnose/harvest/threads.js";
import { runBundle } from "../platform/system/bundle.js";

const [command = "harvest"] = process.argv.slice(2);
if (command === "harvest") startSpareThread();
runBundle("cli");
