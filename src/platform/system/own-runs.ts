/** Every agent that Flywheel itself starts, to propose a fix or in a trial, works in a temporary folder with this prefix. */
export const RUN_FOLDER_PREFIX = "flywheel-run-";

const IN_RUN_FOLDER = new RegExp(String.raw`[\\/]${RUN_FOLDER_PREFIX}[A-Za-z\d]{6}(?:[\\/]|$)`);
/** A brief for a proposer names its schema in a field of its own. Flywheel 0.1 sent one from wherever it was run. */
const BRIEF = /"schema": ?"flywheel\/brief@\d+"/;

export function isInRunFolder(path: string): boolean {
  return IN_RUN_FOLDER.test(path);
}

export function isProposerBrief(prompt: string): boolean {
  return BRIEF.test(prompt) && prompt.includes('"constraints"');
}
