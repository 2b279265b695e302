// Says what worked the last time that this project met an error, as the MCP server does.
// usage: node look-up-error.mjs COMMAND ERROR
import { Flywheel } from "agent-flywheel";

const [command, error = ""] = process.argv.slice(2);
const flywheel = new Flywheel();
try {
  await flywheel.harvest();
  const pitfall = await flywheel.advice.lookUp({ command, error });
  if (pitfall) {
    const remedy = pitfall.advice ?? pitfall.worked?.summary ?? "Nothing is known to work.";
    console.log(`${pitfall.title}, in ${pitfall.sessions} sessions\n${remedy}`);
  } else {
    console.log("This project has not met that failure.");
  }
} finally {
  flywheel.close();
}
