/** Resolves to esbuild's result, whose `metafile` names the packages to credit. */
export async function buildPlayground() {
  return { metafile: { inputs: {} } };
}
