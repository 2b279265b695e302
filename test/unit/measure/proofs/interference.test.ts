import { expect, test } from "vitest";
import { endedAtPrompt } from "../../../../src/measure/proofs/interference.js";
import { triedNetwork } from "../../../../src/platform/sandbox/launch.js";

test.each([
  ["Overwrite? [y/N] ", true],
  ["Go on? ", true],
  ["Enter passphrase for key: ", true],
  ["Press any key to continue\n", true],
  ["sh: cannot open /dev/tty: No such device or address\n", true],
  ["Did you mean build?\n", false],
  ["Overwrite? [y/N] y\nWritten.\n", false],
])("output %j shows a prompt that nobody answered: %s", (output, isPrompt) => {
  expect(endedAtPrompt({ output, denied: { input: false } })).toBe(isPrompt);
});

test("counts a connection that has no route", () => {
  expect(triedNetwork("Ip: Forwarding OutNoRoutes\nIp: 2 0\nIp6OutNoRoutes 0\n")).toBe(false);
  expect(triedNetwork("Ip: Forwarding OutNoRoutes\nIp: 2 1\n")).toBe(true);
  expect(triedNetwork("Ip6OutNoRoutes 1\n")).toBe(true);
});
