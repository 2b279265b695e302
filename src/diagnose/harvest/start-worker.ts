import { runBundle } from "../../platform/system/bundle.js";

runBundle("harvest-worker");
