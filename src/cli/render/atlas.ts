import { count } from "../../core/model/text.js";
import type { AtlasFile } from "../../report/atlas/write.js";

export function describeAtlasFile({ bytes, anonymized, clusters, fixes, leftOut }: AtlasFile): string {
  const size = `${count(clusters, "cluster")} and ${count(fixes, "fix", "fixes")}, in ${(bytes / 1e6).toFixed(1)} MB.`;
  if (clusters === 0) return `${size} \`flywheel harvest\` reads new transcripts.`;
  const privacy = anonymized
    ? "It holds figures, dates and well-known names, and none of your own text."
    : "It quotes your prompts, commands and paths: --anonymize makes a copy fit to share.";
  return [`${size} ${privacy}`, ...leftOut.map((sentence) => `Left out: ${sentence}`)].join("\n");
}
