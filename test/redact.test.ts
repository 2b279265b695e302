import fc from "fast-check";
import { expect, test } from "vitest";
import { safeExcerpt } from "../src/redact/excerpt.js";
import { redact } from "../src/redact/redact.js";

const SECRET = "Zq7x".repeat(9);

test.each([
  `ghp_${SECRET}`,
  `sk-ant-api03-${SECRET}`,
  `export OPENAI_API_KEY=${SECRET}`,
  `DB_PASSWORD="two ${SECRET}" ./run`,
  `STRIPE_KEY=${SECRET}`,
  `{"api_key": "${SECRET}"}`,
  `{\\"token\\":\\"${SECRET}\\"}`,
  `password: ${SECRET}`,
  `postgres://admin:${SECRET}@db/shop`,
  `https://example.com/?access_token=${SECRET}&x=1`,
  `curl -H 'Authorization: Basic ${SECRET}' x`,
  `curl -s -u me:${SECRET} x`,
  `first\\nghp_${SECRET}`,
  `aws configure set aws_secret_access_key ${SECRET}`,
  `docker login -u me -p ${SECRET} registry.test`,
  `redis-cli -a ${SECRET} ping`,
  `https://${SECRET}@git.test/a.git`,
  `Cookie: a=1; session=${SECRET}`,
  `POSTGRES_PASSWORD: ${SECRET}`,
  `DB_PASSWORD='$${SECRET}'`,
  `mysql -u root -p${SECRET}`,
  `deploy --token ${SECRET}`,
  `eyJhbGciOiJIUzI1NiJ9.${SECRET}.${SECRET}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${SECRET}\n-----END RSA PRIVATE KEY-----`,
  `-----BEGIN PRIVATE KEY-----\n${SECRET}`,
])("removes the secret from %j, once and for all", (text) => {
  expect(redact(text)).not.toContain("Zq7x");
  expect(redact(redact(text))).toBe(redact(text));
});

test.each([
  "git show 3f786850e387550fdab836ed7e6dc881de23001b",
  "session 019f8a67-31eb-73a8-856b-e1265e894dd9",
  "src/auth/token.ts:12:3: undefined: password",
  "SyntaxError: Unexpected token: import",
  'GH_TOKEN=$TOKEN gh api -H "Authorization: Bearer $TOKEN" x',
  "max_tokens=4096 token_count=1200",
  "git@github.com:owner/repo.git and http://localhost:3000/@scope/x",
  "mkdir -p task-runner-for-the-new-checkout-flow",
])("leaves %j alone", (text) => {
  expect(redact(text)).toBe(text);
});

test("no cut of a long text lets part of a secret out", () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 150 }), fc.constantFrom(0, 60_000), fc.boolean(), (gap, filler, atEnd) => {
      const parts = [" ".repeat(gap), `ghp_${SECRET}`, " ".repeat(300 + filler)];
      expect(safeExcerpt((atEnd ? parts.reverse() : parts).join(""), 200)).not.toMatch(/Zq|7x/);
    }),
  );
});

test("colour codes do not hide a secret", () => {
  expect(safeExcerpt(`\u001b[31mDB_PASSWORD\u001b[m=${SECRET} \u001b[1mghp_${SECRET}`, 200)).toBe(
    "DB_PASSWORD=[REDACTED] [REDACTED]",
  );
});
