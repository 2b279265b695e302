/** Keys that their vendors give a prefix. A test holds these against secretlint's rules. */

import { anyOf, WORD_START } from "./syntax.js";

/** One alternative for each prefix, which the prefilter can then go by. */
function prefixed(prefixes: string, rest: RegExp): string {
  return `(?:${prefixes.trim().replaceAll(".", "\\.").split(/\s+/).join("|")})${rest.source}`;
}

/** These are keys even at the end of a hyphenated name, such as a branch's. */
const UNHYPHENATED_KEYS = [
  /[sr](?:k_live_|k_test_|k_prod_)\w{10,}/,
  prefixed(
    `ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ whsec_ lin_api_ lsv2_pt_ lsv2_sk_ sntryu_ pcsk_ shpat_ shpss_ shpca_ shppa_
     glsa_ rubygems_ shippo_live_ shippo_test_`,
    /(?=[a-z_]{0,60}[A-Z\d]|[a-z]{20})\w{20,}/,
  ),
  /(?:AKIA|ASIA|ABIA|ACCA|A3T[\dA-Z])[\dA-Z]{16}(?![A-Za-z\d])/,
];

const KEYS = [
  // Without a digit or a capital, it is a name such as `sk-learn-model-selection`.
  /c?sk-(?=[a-z_-]{0,60}[A-Z\d])[\w-]{20,}/,
  prefixed(
    `glpat- glrt- gldt- glptt- glcbt- glffct- glft- glimt- glagent- gloas- glsoat- GR1348941 GOCSPX- ya29. hvs. hvb. hvr.
     sb_secret_ dckr_pat_ sq0atp- sq0csp- PMAK- figd_ HRKU- fo1_ xkeysib- tk-us- sha256~ dt0c01. s-s4t2ud- s-s4t2af-`,
    /[\w-]{20,}(?:\.[\w-]{2,})*/,
  ),
  prefixed("ATATT3 pscale_tkn_ pscale_pw_ pscale_oauth_ duffel_test_ duffel_live_ fio-u- SG.", /[\w=.-]{30,}(?<!\.)/),
  prefixed(
    `npm_ hf_ gsk_ xai- pplx- r8_ sbp_ dop_v1_ doo_v1_ dor_v1_ ntn_ nfp_ dtn_ tvly- tvly-dev- tvly-prod- dp.pt. dp.st.
     dp.sa. AGE-SECRET-KEY- p8e- AKCp CLOJARS_ EZAK EZTK api_org_ ico- pnu_ pul- rdme_ sgp_`,
    /[A-Za-z\d]{30,}/,
  ),
  prefixed("vcp_ vci_ vca_ vcr_ vck_ LTAI sm_aat_ sm_pat_ sm_sat_", /(?=[a-z]{0,60}[A-Z\d])[A-Za-z\d]{16,}/),
  prefixed("glc_ ops_ey sntrys_ ABSK bedrock-api-key- eyJrIjoi fm1a_ fm1r_ fm2_ ZXlKaGJHY2lPaU", /[\w+/=]{28,}/),
  // npm's own variables, such as `npm_config_cache`, are in lower case.
  /npm_(?=\w{0,35}[A-Z])\w{36}\b/,
  /(?:pypi-|nvapi-|EAAA|EAAM|EAAC|v1\.0-(?=[\da-f]{24}-))[\w-]{50,}/,
  /(?:xoxe\.)?(?:xox[abceoprs]|xapp)-[\w-]{10,}/,
  /AIza[\w-]{30,}/,
  /dapi[\da-fA-F]{32}(?:-\d)?/,
  /sgp_(?:[\da-fA-F]{16}|local)_[\da-fA-F]{40}/,
  /FLWSECK[\w-]{12,}/,
  /API-[A-Z\d]{26}\b/,
  /A3-[A-Z\d]{6}-[A-Z\d-]{29,30}\b/,
  /[ps]at\.[\w-]{22}\.[A-Za-z\d]{24}\.[A-Za-z\d]{20}/,
  /[A-Za-z\d]{14}\.atlasv1\.[\w=-]{60,}/,
  // A JWT has three parts, or five if it is encrypted.
  /eyJ[\w-]{8,}\.(?:[\w-]{3,}|(?=\.[\w-]))(?:\.[\w-]*){1,3}/,
];

export const VENDOR_KEYS: readonly RegExp[] = [
  new RegExp(`(?:(?<=-)|${WORD_START})(?:${anyOf(UNHYPHENATED_KEYS).source})`, "g"),
  new RegExp(`${WORD_START}(?:${anyOf(KEYS).source})`, "g"),
];
