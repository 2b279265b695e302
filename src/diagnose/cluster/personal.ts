import { type Correction, wordsChangedBy } from "../../core/model/correction.js";

/** A path in somebody's home or on their disks, an e-mail or network address, or a long number or id. */
const PERSONAL_VALUE =
  /(?:^|[=:,])(?:~|\/(?:Users|home|root|Volumes|mnt|media)\/|[A-Za-z]:\/)|\/\/[\w.:-]+@|\w@[\w-]+\.[a-z]{2}|\b\d{1,3}(?:\.\d{1,3}){3}\b|\d{6}|\b(?=[a-f]*\d)[\da-f]{8,}\b/i;
/** An option or a variable that says who is acting, or for whom. */
const PERSONAL_NAME =
  /(?:^|[-_])(?:account|user(?:name)?|login|e?mail|profile|owner|tenant|subscription|org(?:ani[sz]ation)?|customer|context|identity|host(?:name)?)(?:[-_](?:id|name))?$|(?:project|team|client|workspace)[-_]id$|^-u$/i;

/** Whether advice on this correction would quote a value that is one person's, and not for a file that their team reads. */
export function holdsPersonalValue({ command, change }: Correction): boolean {
  const words = [...command, ...wordsChangedBy(change)];
  return words.some((word, at) => {
    const [name = "", value = word.startsWith("-") ? words[at + 1] : undefined] = word.split("=");
    return PERSONAL_VALUE.test(word) || (PERSONAL_NAME.test(name) && value !== undefined && !value.startsWith("-"));
  });
}
