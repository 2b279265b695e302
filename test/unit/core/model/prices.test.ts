import { expect, test } from "vitest";
import list from "../../../../data/prices.json" with { type: "json" };
import { listPriceOf } from "../../../../src/core/model/prices.js";

test.each([
  ["claude-opus-5-6", 0, [4, 0.2, 20]],
  ["claude-sonnet-4-6-20260101", 0, [3, 0.3, 15]],
  ["claude-haiku-5-5", 100_000, [0.1, 0.01, 0.5]],
  ["claude-haiku-5-5", 100_001, [0.5, 0.05, 2.5]],
  ["gpt-6.3-astra", 272_001, [16, 0.8, 60]],
  ["gpt-4o-2024-05-13", 0, [5, 5, 15]],
  ["gemini-2.5-pro", 0, [1.25, 0.125, 10]],
  ["gemini-2.5-pro", 200_001, [2.5, 0.25, 15]],
])("%s, with a prompt of %i tokens, costs %j", (model, tokens, [input, cached, output]) => {
  expect(listPriceOf(model, tokens)).toMatchObject({ input, cached, output });
});

test.each(["", "constructor", "claude-haiku-4-50", "gpt-4o-search-preview"])("%j has no price", (model) => {
  expect(listPriceOf(model)).toBeNull();
});

test("no listed rate is free, and none falls as the prompt grows, so a reservation covers the bill", () => {
  const isSound = (model) =>
    ["input", "cached", "output"].every((rate) => {
      const [short, long] = [0, 2e6].map((tokens) => listPriceOf(model, tokens)[rate]);
      return short > 0 && long >= short;
    });
  expect(Object.keys(list.models).filter((model) => !isSound(model))).toEqual([]);
});
