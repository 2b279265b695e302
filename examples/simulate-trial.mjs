// Plans a trial of a fix for the worst failure that has one, then runs it with the simulated agent, which is free.
import { Flywheel } from "agent-flywheel";

const flywheel = new Flywheel();
try {
  await flywheel.harvest();
  const cluster = flywheel.summary().clusters.find(({ offer }) => offer === "derived");
  if (cluster) {
    const options = { cluster: cluster.id, agent: { driver: "fake" } };
    const { tasks, leftOut } = await flywheel.trials.plan(options);
    console.log(`${cluster.title}\ntasks: ${tasks.length}, left out: ${leftOut.length}`);
    const { verdict, delta, pairs } = await flywheel.trials.run(options);
    console.log(`simulated: ${verdict} after ${pairs.length} pairs, with a change of ${delta.toFixed(2)}`);
  } else {
    console.log("No fix is known for any of the top failures.");
  }
} finally {
  flywheel.close();
}
