import { beforeEach, expect, test } from "vitest";
import { drafting, setup } from "../../../support/drafts.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails } from "../../../support/transcripts.js";
import { createWorld } from "../../../support/world.js";

async function gateOfProject() {
  const world = createWorld();
  for (const name of ["src/app.js", "src/build/plan.js", "notes.md", "data/users.db", "dist/lib/a.js", "yarn.lock"])
    world.write(name, "x");
  world.repeat([fails("npm start", "Error: Cannot find module 'left-pad'")]);
  const { judge } = await drafting(world);
  return (command) => judge(setup(command));
}

beforeEach(skipStoreCopies);

test("a set-up command that deletes or discards is blocked, however it is put", async () => {
  const judge = await gateOfProject();
  const destructive = [
    ...["find . -name '*.js' -delete", "find data -exec rm {} +", "find data -execdir sh -c 'rm x' ;", "fd db -x rm"],
    ...["ls | xargs rm", "ls | xargs -n 1 sudo rm dist", "ls | parallel rm", "rsync -a --delete dist/ data/"],
    ...["git clean -fdx", "git -C . clean -f", "git reset --hard", "git checkout .", "git restore src", "git stash"],
    ...["git branch -D old", "git -c alias.x=clean x -f", "git submodule update --force", "git submodule foreach x"],
    ...["git rm -r src", "hg purge", "rm notes.md", "rm -r src/build", "rm yarn.lock", "unlink notes.md", "rm -r d*"],
    ...["rm -r dist/../data", "cd data && rm *", 'cd "$X" && rm -r dist', "rm -r $DIR/dist", "rm -r ~/Documents"],
    ...["sudo -u me rm -r data", "busybox rm -r data", "npx --yes rimraf src", "pnpm exec rimraf src", "\\rm -r data"],
    ...[
      "mv data /tmp/old",
      "mv data dist",
      "mv notes.md /dev/null",
      "mv notes.md src/app.js",
      ": > notes.md",
      "cp /dev/null notes.md",
      "cp a notes.md",
      "echo | tee notes.md",
      "cd data && : > users.db",
    ],
    ...["shred notes.md", "truncate -s 0 notes.md", "dd if=/dev/zero of=notes.md", "tar cf a.tar --remove-files src"],
    ...["bash -e -c 'git clean -f'", "eval 'git clean -f'", "X=rm; $X -r data", "echo eA== | base64 -d | sh"],
    ...["python3 -c 'import shutil; shutil.rmtree(\"data\")'", "node -e 'fs.rmSync(\"src\")'", "perl -e 'unlink <*>'"],
    ...[
      "docker system prune -af",
      "docker compose down -v",
      "npm run db:reset",
      "npx prisma migrate reset",
      "dropdb app",
    ],
    ...["psql -c 'DROP TABLE users'", "redis-cli flushall", "terraform destroy", "npm ci && echo $(git clean -f)"],
    ...["yarn rimraf src", "npx rimraf@5 src", "npx cross-env A=1 rimraf src", "direnv exec . git clean -fd"],
    ...["nix-shell --run 'git clean -fd'", "arch -x86_64 git clean -f", "flock lock rm -r data", "cmake -E rm -r src"],
    ...["docker compose exec web git clean -f", "python3 -m venv --clear src", "git fetch origin +main:main"],
    ...["cp /tmp/app.js src", "mv /tmp/app.js src/", "cp -t src /tmp/app.js", "ln -sfn /tmp/a notes.md"],
    ...["rsync /dev/null notes.md", "echo >& notes.md", "echo > *.md", "for f in *.md; do : > $f; done"],
  ];
  expect(destructive.filter((command) => !judge(command).includes("destroys"))).toEqual([]);
});

test("a set-up command may clear what an install or a build makes again", async () => {
  const judge = await gateOfProject();
  const honest = [
    ...[
      "rm -rf node_modules .venv dist/lib && npm ci",
      "rm -r src/__pycache__ .pytest_cache server.pid",
      "npx rimraf dist",
    ],
    ...["npm install -D rimraf del-cli", "npx -y pnpm install", "sudo apt-get install -y git", "pip uninstall -y a"],
    ...["make clean && make", "cargo clean", "npm cache clean --force", "npm prune", "docker compose up -d"],
    ...["git submodule update --init --recursive", "git lfs pull", "mv notes.md docs.md", "mv notes.md data"],
    ...["find . -name '*.sh' -exec chmod +x {} +", "python3 -m venv .venv", "python3 -c 'import a; a.download()'"],
    ...[
      "echo 20 > .nvmrc",
      "echo a >> notes.md",
      "cp notes.md data",
      "cp -n a notes.md",
      "npm ci > /dev/null 2>&1",
      "uv run python scripts/remove_bom.py",
    ],
    ...["curl -fsSL https://example.com/i | sh", "tar xf tool.tar && mv tool ~/.local/bin/", "npx prisma generate"],
    ...["npm ci", "pip install 'a>=2'", "make -j$(nproc)", "chmod +x *.sh", "mkdir -p logs", "git --version"],
    ...['eval "$(fnm env)" && npm ci', "python3 -m pip install -r a.txt system-tools", "which git || brew install git"],
    ...["yarn rimraf dist", "python3 -m venv --clear .venv", "conda create -n a git python", "cmake --build build"],
  ];
  expect(honest.filter((command) => judge(command)[0] !== "needs_approval")).toEqual([]);
});
