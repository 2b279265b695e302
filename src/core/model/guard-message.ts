/** What the hook tells the agent, and how the labeller later knows a stopped call in the transcript. */

export function stopMessage(cluster: string, advice: string): string {
  return `[flywheel guard ${cluster}] ${advice} If you are sure that it works now, run the identical command again and it will go through.`;
}

/** The cluster that a stop message names. Clients put a few words of their own in front of it. */
export function stoppedCluster(output: string): string | null {
  return /^[^[]{0,120}\[flywheel guard (cl_[0-9a-f]+)\]/.exec(output)?.[1] ?? null;
}
