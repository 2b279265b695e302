// Tests a fix for the worst failure that has one, and prints what applying it would do. It changes none of your files.
import { Flywheel } from "agent-flywheel";

const flywheel = new Flywheel();
try {
  await flywheel.harvest();
  const cluster = flywheel.summary().clusters.find(({ offer }) => offer === "derived");
  if (cluster) {
    const fix = await flywheel.propose(cluster.id);
    const [evidence] = await flywheel.measure(fix.id);
    const { diff, gate } = flywheel.plan(fix.id);
    console.log(`${cluster.title}\nevidence: ${evidence.verdict}, gate: ${gate.ruling}\n${diff ?? ""}`);
  } else {
    console.log("No fix is known for any of the top failures.");
  }
} finally {
  flywheel.close();
}
