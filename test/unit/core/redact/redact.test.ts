import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tokenizer } from "acorn";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { safeExcerpt } from "../../../../src/core/redact/excerpt.js";
import { REDACTED } from "../../../../src/core/redact/mark.js";
import { redact, redactFreeText } from "../../../../src/core/redact/redact.js";

// Every secret is put together here, so that no scanner finds one in the repository.
const SECRET = "Zq7x".repeat(9);
const WORD = "zq".repeat(4);
const KEY_LINE = "Zq7x+Zq/".repeat(8);
const ANY_PART = /zq|7x|7e7e/i;
const SEED = { seed: 20_240_611 };

const marker = (end: string, kind: string): string => `-----${end} ${kind}-----`;
const keyLines = (kind: string): string[] => [marker("BEGIN", kind), KEY_LINE, KEY_LINE, "Zq7x==", marker("END", kind)];
const escaped = (text: string): string => JSON.stringify({ output: `first\n${text}\nlast` });

/** In each, `§` stands for the secret. */
const ANY_VALUE = [
  "export OPENAI_API_KEY=§",
  "STRIPE_KEY=§",
  "PGPASSWORD=§ psql",
  "DB_PASS=§",
  "password=§(§#§",
  '{"password": "+§+§"}',
  '{"X-Api-Key": ["§"]}',
  "passphrase: §.§.§",
  "GITHUB_PAT=§",
  "SSHPASS=§ sshpass -e ssh host",
  "TOKEN_GITHUB=§",
  "SECRET_KEY_BASE=§",
  "DB_PASSWORD='$§'",
  "DB_PASSWORD=§&§;§(§",
  'DB_PASSWORD="§ § §" ./run',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the shell's
  "psql ${DB_PASSWORD:-§}",
  '{"api_key": "§"}',
  '{"password":"§\\"§ §"}',
  '{"accessToken": "§',
  "{'client_secret' => '§'}",
  'config["password"] = "§"',
  'const apiKey: string = "§";',
  'token := "§"',
  'password     = "§"',
  'secret = """§\n§"""',
  "password: §",
  "db:\n  password: § § §\n  port: 5432",
  "    12\t  token: § # rotated",
  "POSTGRES_PASSWORD: §",
  "[default]\naws_secret_access_key = §",
  "spring.datasource.password=§",
  "- name: DB_PASSWORD\n  value: §",
  '{"name": "API_TOKEN", "value": "§"}',
  "<password>§</password>",
  "//registry.test/:_authToken=§",
  "_auth=§",
  "machine host.test login me password §",
  "machine host.test\n  login me\n  password §",
  "Server=db;User Id=sa;Password=§ §;Encrypt=true",
  "Driver=x;Uid=sa;Pwd=§;",
  "AccountName=shop;AccountKey=§/§==;EndpointSuffix=test",
  "postgres://admin:§@db/shop",
  "postgres://admin:§@§@db/shop",
  "amqp://admin:§/§@queue",
  "redis://:§@cache",
  "smtp://me@mail.test:§@mail.test",
  "https://example.com/?access_token=§&x=1",
  "curl -H 'Authorization: Basic §' x",
  '{"Authorization": "Bearer §"}',
  "curl -H 'X-Api-Key: §' x",
  'curl --header "PRIVATE-TOKEN: §" x',
  'headers.set("x-api-key", "§")',
  "Cookie: a=1; session=§",
  "< Set-Cookie: sid=§; HttpOnly",
  "curl -s -u me:§ x",
  "curl -s \\\n  --user 'me:§' x",
  "aws configure set aws_secret_access_key §",
  "docker login -u me -p § registry.test",
  "echo § | docker login -u me --password-stdin",
  "redis-cli -a § ping",
  "mysql -u root -p§",
  "sshpass -p '§ §' ssh host",
  "openssl rsa -passin pass:§",
  "gh secret set NAME --body §",
  "deploy --token §",
  'deploy --db-admin-password "§ §"',
  "deploy --client-secret=§",
  "CREATE USER me IDENTIFIED BY '§';",
  "ALTER ROLE me WITH PASSWORD '§';",
  "CREATE USER me IDENTIFIED BY §;",
  "SET PASSWORD FOR 'me'@'%' = PASSWORD('§');",
  // Connection strings.
  "./server -dsn 'app:§@tcp(db:3306)/shop'",
  "DSN=app:§@§@unix(/run/mysqld.sock)/shop",
  "sqlplus scott/§@orcl",
  "sqlplus -S -L sys/§ as sysdba",
  "expdp userid=system/§@//db:1521/XE full=y",
  "SQL> connect scott/§@orcl",
  "jdbc:oracle:thin:scott/§@db:1521:orcl",
  "jdbc:sqlserver://db;user=sa;password=§;encrypt=true",
  "db.internal:5432:shop:app:§",
  "echo '*:*:*:postgres:§' >> ~/.pgpass",
  "10.0.0.7:6543:*:app:§\\:§",
  // Options and arguments.
  "curl -b 'sid=§; theme=§' x",
  "curl -sb session=§ x",
  "curl -E client.p12:§ x",
  "curl --oauth2-bearer § x",
  "http -a me:§ GET x",
  "ldapsearch -x -D cn=admin -w § -b dc=test",
  "smbclient //nas/share -U me%§",
  "lftp -u me,§ ftp.test",
  "unzip -P § a.zip",
  "7z x -p§ a.7z",
  "htpasswd -bc .htpasswd me §",
  "htpasswd -nbB me §",
  "keytool -importkeystore -srcstorepass §",
  "bcp shop.dbo.t out t.dat -U sa -P §",
  "mosquitto_pub -u me -P § -t a",
  "cqlsh db -u cassandra -p §",
  "net use Z: \\\\nas\\share § /user:me",
  "signtool sign /f a.pfx /p § a.exe",
  "plink -pw § me@host",
  "xfreerdp /u:me /p:§ /v:host",
  "security add-generic-password -a me -s shop -w §",
  "security unlock-keychain -p § login.keychain",
  "ssh-keygen -t ed25519 -N '§ §'",
  "openssl enc -aes-256-cbc -k § -in a",
  "rabbitmqctl add_user me §",
  "mysqladmin -u root password §",
  "redis-cli -h cache AUTH §",
  "vault login §",
  "mc alias set local http://minio:9000 admin §",
  "ngrok config add-authtoken §",
  "kubectl create secret generic db --from-literal=url=§",
  "aws ssm put-parameter --name /a --value § --type SecureString",
  "echo § | wrangler secret put STRIPE",
  "sudo -S ls <<< §",
  "ConvertTo-SecureString '§' -AsPlainText -Force",
  "set -gx API_TOKEN §",
  // Assignments.
  "define('DB_PASSWORD', '§');",
  'define( "AUTH_TOKEN",   "§" );',
  '#define WIFI_PASSWORD "§"',
  'char password[] = "§";',
  'var password string = "§"',
  'const TOKEN: &\'static str = "§";',
  'API_KEY: Final[str] = "§"',
  'Dim password As String = "§"',
  'password <- "§"',
  'ENV["DB_PASSWORD"] ||= "§"',
  'props.put("password", "§");',
  'dataSource.setPassword("§");',
  'os.getenv("DB_PASSWORD", "§")',
  'process.env.JWT_SECRET || "§"',
  'storePassword "§"',
  "<key>Password</key>\n<string>§</string>",
  'variable "db_password" {\n  type = string\n  default = "§"\n}',
  // Kubernetes.
  "kind: Secret\nmetadata:\n  name: db\ndata:\n  url: §\n  dsn: §==",
  "apiVersion: v1\ndata:\n  tls.key: §\nkind: Secret",
  "kind: Secret\nstringData:\n  config.yaml: |\n    a: §\n    b: §",
  "     3\tkind: Secret\n     4\tdata:\n     5\t  url: §\n     6\t  dsn: §",
  '{"data": {"url": "§", "dsn": "§"}, "kind": "Secret"}',
];
const GENERATED_VALUE = [
  "https://§@git.test/a.git",
  "https://§:x-oauth-basic@git.test/a.git",
  "https://files.test/a?sv=1&sig=§%3D",
  "https://files.test/a?X-Amz-Signature=§&x=1",
  "https://maps.test/a?key=§",
  "https://hooks.slack.com/services/T0/B0/§",
  "Authorization: §",
  "sent Bearer § twice",
  '{"auths": {"registry.test": {"auth": "§=="}}}',
  "refused the token: § (expired)",
  "my password is §",
  "my API key: §",
  "use this token §",
  "try again with §, please",
  "./deploy.sh production §",
  "./upload §/§+§=",
  "me:$2b$12$§",
  "ENV NPM_TOKEN §",
  "client-key-data: §",
  "eyJhbGciOiJIUzI1NiJ9.§.§",
  "eyJhbGciOiJkaXIifQ..§.§.§",
  "next=%2F%3Fa%3Dghp_§",
  "git checkout fix-ghp_§",
  "@@ -1 +1 @@\n-sk-proj-§",
  ..."ghp_ github_pat_ sk-ant-api03- sk-proj- sk_live_ glpat- xoxb- AIza ya29. npm_ hf_ xai- dop_v1_ GOCSPX- hvs."
    .split(" ")
    .map((prefix) => `${prefix}§`),
];
/** What a person may choose: too short to pass for a token by itself. */
const CHOSEN = ["Zq7xzq19", "zq7x-Zq-2024", "Zq!7x#zq"];
const CHOSEN_VALUE = [
  "the password for the staging database is §.",
  "Here is the admin password:\n§\nPlease log in.",
  "user: admin\npass:\n§",
  "my password\n\n```\n§\n```",
  "I changed the password to §, try again",
  "log in with password § and look",
  "use § as the password",
  "login as admin / §",
  "creds: admin:§",
  "user: me, pw: §",
  "Das Passwort ist §",
  "密码是 §",
  "migrate -database app:§@db.internal:5432/shop up",
  "etcdctl --user root:§ get a",
  '{ user: "me", pass: "§" }',
  'smtp.login("me@mail.test", "§")',
  'requests.get(url, auth=("me", "§"))',
  "mysqli_connect('localhost', 'root', '§', 'shop');",
  'await page.fill("#password", "§");',
  'if (password === "§") return;',
  "$cfg['controlpass'] = '§';",
  "bindpw §",
  "my wifi key is §",
  "try logging into the panel with bob and §",
  "yes § | passwd bob",
  "passwd bob <<EOF\n§\n§\nEOF",
  "docker login -u me --password-stdin <<'END'\n§\nEND",
  "mysql -u root --password \\\n  § shop",
  "ldapsearch -x -w \\\n  § -b dc=shop",
  "Server=db;Uid=me;Pwd={§};",
  "mongorestore -u root -p§ dump/",
  "pdftotext -upw § a.pdf",
  'user, password = "admin", "§"',
  "it is behind basic auth, staging:§",
  "echo -n 'admin:§' | base64",
];
const HEX = "7e".repeat(16);
const WITH_SECRETS = [
  ...CHOSEN_VALUE.flatMap((form) => CHOSEN.map((password) => form.replaceAll("§", password))),
  ...[
    "use this token §",
    "the bearer is §",
    "the key for the maps API is §",
    "Here's my secret:\n§",
    "stripe_key: §",
    "§ is the token",
  ].map((form) => form.replace("§", HEX)),
  ...[
    "I reset the root password, the new one is §",
    "| user | password |\n| --- | --- |\n| admin | § |",
    "Test account: qa@shop.test / §",
    "db2 connect to SHOP user me using §",
    "[smtp.test]:587 me@shop.test:§",
  ].map((form) => form.replace("§", "ZqzqZqzq42")),
  `my API key is ${"7e".repeat(20)}`,
  "the wifi password is zq-zq-zq-zq",
  `Password:\n${WORD}`,
  ...[...ANY_VALUE, ...GENERATED_VALUE].map((form) => form.replaceAll("§", SECRET)),
  ...ANY_VALUE.map((form) => form.replaceAll("§", WORD)),
  `AKIA${"ZQ7X".repeat(4)}`,
];

const HARMLESS = [
  "git show 3f786850e387550fdab836ed7e6dc881de23001b",
  "session 019f8a67-31eb-73a8-856b-e1265e894dd9",
  'cache_key: "3f786850e387550fdab836ed7e6dc881de23001b"',
  "CACHE_KEY=3f786850e387550fdab836ed7e6dc881de23001b",
  "src/auth/token.ts:12:3: undefined: password",
  "PWD=/home/me/shop TOKEN_FILE=token.txt GOOGLE_APPLICATION_CREDENTIALS=/etc/shop/key.json",
  "SyntaxError: Unexpected token: import",
  "failed to check authorization: connection refused",
  "--- PASS: TestCheckout2",
  'GH_TOKEN=$TOKEN gh api -H "Authorization: Bearer $TOKEN" x',
  "TOKEN=$(gh auth token)",
  "SessionID=019f8a67-31eb-73a8-856b-e1265e894dd9",
  '"@shop/oauth": "1.0.0-20240101", "nextPageToken": "CiAKGjBpNDd2"',
  'const THEME_KEY = "theme";',
  "--pass: #00aa44;",
  "bin/token:12:no such file",
  '"registry-auth-token": "^5.0.2"',
  "max_tokens=4096 token_count=1200",
  "git@github.com:owner/repo.git and http://localhost:3000/@scope/x",
  "mkdir -p task-runner-for-the-new-checkout-flow",
  "git switch sk-learn-model-selection-notes",
  "docker run --name mysql -p 3306:3306 mysql",
  "pass the --token flag, or --password PASSWORD",
  "API_KEY=<your key> API_KEY=your-api-key API_KEY=sk-... TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxx password: ********",
  "connect(password=password, token=self.token)",
  "  password: string;",
  "  token: Optional[str] = None",
  "  apiKey: options.apiKey,",
  "password = getpass()",
  "    password: The one that the user typed.",
  'input("Password: ") + "token=" + token + "&a=1"',
  "if (token === 'identifier') return;",
  `if (pem.startsWith("${marker("BEGIN", "PRIVATE KEY")}")) return parse(pem);`,
  "the token refresh broke in 3f786850e387550fdab836ed7e6dc881de23001b",
  `git cherry-pick 3f78685 && docker pull shop:v1.2.3-rc1@sha256:${"3f786850".repeat(8)}`,
  "toolu_01XkT9vQ2mZr7LpWc4NbY8dF call_Hs8dK2lQw9ZxT4vBn7MpR1cY 01J8ZK3V9QXW5T7N2M4B6C8D0E",
  "gh api graphql -f id=PRRT_kwDOLx9Zq85fT2vB -F threadId=Hs8dK2lQw9ZxT4vBn7MpR1cY",
  "cat /var/folders/x7/Hs8dK2lQw9ZxT4vBn7MpR1cY/T/out dist/index-Hs8dK2lQw9ZxT4vBn7Mp.js",
  "open https://docs.test/document/d/1Hs8dK2lQw9ZxT4vBn7MpR1cYHs8dK2lQw9Zx/edit",
  "https://docs.test.com/document/d/1Hs8dK2lQw9ZxT4vBn7MpR1cYHs8dK2lQw9ZxT4vBn7Mp/edit\nNot found",
  "mysql -u root --password \\\n  --host db",
  'f"Server=db;Uid={user};Pwd={password};"',
  '"integrity": "sha512-Hs8dK2lQw9ZxT4vBn7MpR1cY+Hs8dK2lQw9ZxT4vBn7MpR1cY=="',
  "pytest -k TestParseHTTP2ResponseWithUTF8Body tests/test_s3_v4_sig_utf8.py",
  "hash the password with Pbkdf2Sha256, then pass it to Base64Encoder",
  "gh issue create --title 'login fails' --assignee HarbourPilot77",
  "connect to ProdDb01, log in to Server2019 and fix the login bug on iPhone15",
  "kubectl logs shop-api-7d9f8b6c5d-x2k4q",
  "the password is required, and the password is hashed with argon2id",
  "password:\n  type: string",
  "docker run -u 1000:1000 -p 8080:80 shop && mkdir -p out && unzip -p a.zip b",
  "curl -b cookies.txt x",
  "npm i lodash4@npm:lodash@4.17.21 && scp a.txt deploy@host.test:/srv",
  "kind: ConfigMap\ndata:\n  port: '8080'\n---\nkind: Secret",
];

describe("removes the secret, once and for all", () => {
  test.each(WITH_SECRETS)("from %j, also inside JSON", (text) => {
    for (const form of text.includes('"""') ? [text] : [text, escaped(text)]) {
      const safe = redactFreeText(form);
      expect(safe).not.toMatch(ANY_PART);
      if (form !== text) expect(safe).toMatch(/^{"output":"first/);
      expect(redactFreeText(safe)).toBe(safe);
    }
  });

  test("from a YAML block, and no more", () => {
    expect(redactFreeText(`password: |\n  ${WORD}\n  ${WORD}\nport: 1`)).toBe("password: |\n  [REDACTED]\nport: 1");
  });
});

describe.each(["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])("a %s", (kind) => {
  const lines = keyLines(kind);
  test.each([
    ["whole", lines.join("\n")],
    ["with escaped newlines", lines.join("\\n")],
    ["with line numbers", lines.map((line, index) => `keys/id:${index}:${line}`).join("\n")],
    ["with headers", lines.toSpliced(1, 0, "Comment: made-up", "").join("\n")],
    ["without its end", lines.slice(0, -1).join("\n")],
    ["without its start", lines.slice(1).join("\n")],
  ])("is removed %s, and what is around it stays", (_, key) => {
    const safe = redactFreeText(`it said:\n${key}\nerror: bad key`);
    expect(safe).not.toMatch(ANY_PART);
    expect(safe).toMatch(/^it said:\n.*\[REDACTED\]\nerror: bad key$/);
  });
});

test.each(["\n", "\\n"])("the middle of a private key is removed, with %j between its lines", (lineBreak) => {
  const middle = ["7x+Zq", KEY_LINE, `/${KEY_LINE.slice(1)}`, "Zq7x+Z"].join(lineBreak);
  expect(redactFreeText(`it said: ${middle}\nerror: bad key`)).toBe("it said: [REDACTED]\nerror: bad key");
});

test("a project's file may hold random data, such as a certificate", () => {
  const file = `${keyLines("CERTIFICATE").join("\n")}\nconst fixture = "${SECRET}";`;
  expect(redact(file)).toBe(file);
});

describe("the vendors' keys that secretlint knows", () => {
  const rules = readFileSync(
    createRequire(import.meta.url).resolve("@secretlint/secretlint-rule-preset-recommend"),
    "utf8",
  );
  // Those of its patterns that start with a prefix. The generator knows no assertions or named groups.
  const formats = [...tokenizer(rules, { ecmaVersion: "latest", sourceType: "module" })]
    .flatMap((token): string[] => (token.type.label === "regexp" ? [Reflect.get(token, "value").pattern] : []))
    .filter((source) => /^(?:\(\?<!\\p\{L\}\)|\\b\(\?:xox|sk-)/.test(source))
    .map((source) => source.replace(/\(\?<?![^)]*\)|\\b|(?<=\()\?<\w+>/g, ""));

  test("are found in its source", () => {
    expect(formats.length).toBeGreaterThanOrEqual(20);
  });

  test.each(formats)("%s is removed by its prefix alone", (format) => {
    const keys = fc.sample(fc.noBias(fc.stringMatching(new RegExp(`^(?:${format})$`), { size: "medium" })), {
      ...SEED,
      numRuns: 20,
    });
    for (const key of keys) expect(redact(`it was ${key} then`)).toBe("it was [REDACTED] then");
  });
});

test("nearly every random token is removed, though nothing says what it is", () => {
  const characters = fc.constantFrom(..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
  const tokens = fc.sample(fc.noBias(fc.string({ unit: characters, minLength: 24, maxLength: 48 })), {
    ...SEED,
    numRuns: 1_000,
  });
  expect(tokens.filter((token) => redactFreeText(`./run ${token}`) !== "./run [REDACTED]").length).toBeLessThan(5);
});

test("a private key is removed when it is encoded once more", () => {
  expect(redactFreeText(`data ${btoa(keyLines("RSA PRIVATE KEY").join("\n"))} end`)).toBe("data [REDACTED] end");
});

test.each(HARMLESS)("leaves %j alone", (text) => {
  expect(redactFreeText(text)).toBe(text);
});

test.each([
  [`https://a.test/?token=${SECRET}&page=2`, "https://a.test/?token=[REDACTED]&page=2"],
  [`TOKEN=${SECRET} make; ls`, "TOKEN=[REDACTED] make; ls"],
  [`{\\"token\\":\\"${SECRET}\\",\\"id\\":7}`, '{\\"token\\":\\"[REDACTED]\\",\\"id\\":7}'],
  [`secret=$(fetch --url a?token=${SECRET})`, "secret=$(fetch --url a?token=[REDACTED])"],
])("removes only the secret from %j", (text, expected) => {
  expect(redactFreeText(text)).toBe(expected);
});

test("redacting twice changes nothing more, however the pieces are put together", () => {
  const pieces = [...WITH_SECRETS, ...HARMLESS].flatMap((text) => [text, ...text.split(/\b/)]);
  fc.assert(
    fc.property(fc.array(fc.constantFrom(REDACTED, ...pieces), { maxLength: 30, size: "max" }), (parts) => {
      const safe = redactFreeText(parts.join(""));
      expect(redactFreeText(safe)).toBe(safe);
    }),
    { ...SEED, numRuns: 2_000 },
  );
});

test("no cut of a long text lets part of a secret out", () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 150 }), fc.constantFrom(0, 60_000), fc.boolean(), (gap, filler, atEnd) => {
      const parts = [" ".repeat(gap), `ghp_${SECRET}`, " ".repeat(300 + filler)];
      expect(safeExcerpt((atEnd ? parts.reverse() : parts).join(""), 200)).not.toMatch(ANY_PART);
    }),
    SEED,
  );
});

test("nor does a cut of a text that is nearly all secrets, and so shrinks", () => {
  expect(safeExcerpt(`ghp_${SECRET.repeat(50)} `.repeat(40), 2_000)).not.toMatch(ANY_PART);
});

test("colour codes do not hide a secret", () => {
  expect(safeExcerpt(`\u001b[31mDB_PASSWORD\u001b[m=${SECRET} \u001b[1mghp_${SECRET}`, 200)).toBe(
    "DB_PASSWORD=[REDACTED] [REDACTED]",
  );
});
