/** Secrets that programs take as arguments, under options whose names do not give them away. */

import { SECRET_NAME } from "./assignments.js";
import { type Finder, secretAfter } from "./finder.js";
import { isLiteral } from "./placeholders.js";
import { anyOf, atWordStart, QUOTE, WORD_START } from "./syntax.js";
import { matchFrom } from "./values.js";

/** Further arguments of the same command, which may be continued on another line. */
const ARGUMENTS = String.raw`(?:(?<= )|(?:\b|(?<= ))(?:[^\n|;&]|(?<=\\)\n){0,300}?\s)`;
const WORD = String.raw`[^\s|;&-][^\s|;&]{0,200} `;
const OPTIONS = String.raw`(?:-[\w-]{1,20} ){0,6}`;
const USER = String.raw`(?:${QUOTE})?[^\s:%,"']{0,100}`;

/** Programs, and what comes just before the secret somewhere among their arguments. */
const OPTIONS_OF: readonly (readonly [programs: string, option: string])[] = [
  ["curl", `(?:-[a-zA-Z]{0,4}[uUE] ?|--(?:proxy-)?(?:user|cert)[ =])${USER}:`],
  ["curl", String.raw`-[a-zA-Z]{0,4}b ?(?=(?:${QUOTE})?[\w.-]{1,100}=[^\s$])`],
  ["http |https ", `(?:-a|--auth)[ =]${USER}:`],
  ["mysql[a-z]{0,6}|mariadb|7z [a-z]|7zz|7za|unrar|rar [a-z]", "-p(?![a-z]{0,12}=)"],
  ["mysqladmin|nmcli", "password "],
  [
    "login|cqlsh|cypher-shell|beeline|twine|rdesktop|useradd|usermod|rabbitmqadmin|(?:unlock|create)-keychain",
    String.raw`-p (?!\d{1,5}:\d)`,
  ],
  ["mongo(?:sh|dump|restore|import|export)?", String.raw`-p ?(?!\d{1,5}:\d)`],
  ["pdf(?:to[a-z]{2,6}|info|images)", "-[uo]pw "],
  ["redis-cli|valkey-cli|keydb-cli|redis-benchmark", `(?:-a|AUTH|auth) (?:default )?`],
  ["sqlcmd|osql|isql|tsql|bcp |zip |zipcloak|unzip|ipmitool|mosquitto_[a-z]{2,3}|security import", "-P ?"],
  ["ldap(?:search|add|modify|delete|whoami|passwd)|add-generic-password|add-internet-password|vsql", "-w ?"],
  ["ldappasswd|slappasswd", "-s "],
  ["smbclient|rpcclient|smbget|samba-tool", `(?:-U ?|--user[ =])${USER}%`],
  ["lftp", `-u ${USER},`],
  ["plink|pscp|psftp|putty", "-pw "],
  ["xfreerdp3?|cmdkey", "/p(?:ass)?:"],
  ["signtool", "[/-]p "],
  ["ssh-keygen", "-[NP] "],
  ["snmp(?:walk|get|set|bulkwalk)", "-[cAX] "],
  ["openssl (?:enc|aes)|nuget push", "-[kK] "],
  ["openssl dgst", "-hmac "],
  ["influx", "-t "],
  ["secret set|secrets? create|put-parameter|secretsmanager", "(?:-b|--body|--value|--secret-string)[ =]"],
  ["create secret", String.raw`--from-literal[ =](?:${QUOTE})?[\w.-]{1,100}=`],
  ["sudo -S|--password-stdin|--with-token", "<<< ?"],
];

/** Commands that take the secret by its position. Each ends where it starts. */
const POSITIONS = [
  "sshpass -p ?",
  `htpasswd -(?=[a-zA-Z]{0,5}b)(?:(?=[a-zA-Z]{0,5}n)[a-zA-Z]{1,6} |[a-zA-Z]{1,6} ${OPTIONS}${WORD})${WORD}`,
  `(?:rabbitmqctl (?:add_user|change_password|authenticate_user)|wpa_passphrase|user-secrets set|net user) ${WORD}(?!/)`,
  String.raw`net use (?:[A-Z*]:? )?(?=\\)${WORD}(?!/)`,
  `mc (?:alias set|config host add) ${WORD}${WORD}${WORD}`,
  `(?:vault login|openssl passwd) ${OPTIONS}(?![a-z]{1,20}=)`,
  "ConvertTo-SecureString (?:-String |-AsPlainText |-Force ){0,3}",
];

/** `user/password@database`, as Oracle's tools take it. */
const ORACLE_LOGIN = anyOf(
  [
    String.raw`${atWordStart("sqlplus|sqlldr|sqlcl|expdp|impdp|rman|dgmgrl")}(?:\.exe)? ${OPTIONS}(?:userid=|target )?(?:${QUOTE})?[\w$#]{1,60}/`,
    String.raw`(?:jdbc:oracle:[a-z]{3,4}:|${atWordStart("conn[ =(]|connect[ =(]|sql[ =(]|userid[ =(]")}(?:${QUOTE})?)[\w$#]{1,60}/(?=[^\s/@]{1,100}@[A-Za-z/(])`,
  ],
  "gi",
);
const ORACLE_PASSWORD = /\\{0,7}"[^"\n]{1,100}"(?=@)|[^\s"']{1,100}?(?=@[^\s@]*(?:\s|$))|[^\s"';]{1,100}/y;

/** A variable that is set without an equals sign. It is read backwards from the end of the name. */
const VARIABLE = new RegExp(
  String.raw`(?:PASSWORD|SECRET|TOKEN|_KEY|_PASS) (?<=${WORD_START}(?:setx|setenv|set -[gUl]{0,2}x[gUl]{0,2}|ENV|config:set) [\w.-]{1,70} )(?!-)`,
  "g",
);

const NAMED_OPTION = anyOf(
  [
    String.raw`${SECRET_NAME} (?<=(?:${WORD_START}(?:--?(?!no-)|add-)(?:[a-z][a-z.-]{0,40})?|config(?:ure)? (?:set|--global) \S{0,80})${SECRET_NAME} )(?![-|>]|id=)`,
    /-pass(?:in|out|word)? pass:|(?:storepass|keypass|requirepass|masterauth|--pw|--oauth2-bearer) (?!-)/,
    /sonar\.login=/,
  ],
  "gi",
);

export const PROGRAMS: readonly Finder[] = [
  // One pattern each, so that a common name such as `curl` does not have all the others compiled.
  ...OPTIONS_OF.map(([programs, option]) => atWordStart(programs) + ARGUMENTS + option)
    .concat(POSITIONS.map((position) => WORD_START + position))
    .map((source) => secretAfter(new RegExp(`${source}(?!-)`, "g"), isLiteral)),
  secretAfter(ORACLE_LOGIN, isLiteral, (text, start) => ({
    start,
    text: matchFrom(ORACLE_PASSWORD, text, start)?.[0] ?? "",
    quote: "",
  })),
  secretAfter(VARIABLE, isLiteral),
  secretAfter(NAMED_OPTION, isLiteral),
];
