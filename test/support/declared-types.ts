import { API, ModifierFlags, ModuleKind, ScriptTarget, SymbolFlags } from "typescript/sync";

const OPTIONS = { module: ModuleKind.NodeNext, target: ScriptTarget.ES2023, strict: true, types: ["node"] };
const HIDDEN = ModifierFlags.Private | ModifierFlags.Protected;

/**
 * Describes what a declaration file exports, and every named type that this leads to, in the order of their names.
 * The compiler resolves each shape first, so files, comments, `extends` and `Pick` leave no trace.
 */
export function describeExports(entry) {
  const api = new API();
  try {
    const { checker } = api.createProgram([entry], OPTIONS).getProject();
    return new TypePrinter(checker).printExports(entry);
  } finally {
    api.close();
  }
}

const byName = (a, b) => a.name.localeCompare(b.name, "en");
const indented = (text) => text.replace(/^/gm, "  ");
const isOurs = (symbol) => !/node_modules|^bundled:/.test(symbol?.declarations[0]?.path ?? "");

function unionOf(members) {
  const isBoolean = members.includes("true") && members.includes("false");
  const merged = isBoolean ? ["boolean", ...members.filter((each) => !["true", "false"].includes(each))] : members;
  return merged.sort().join(" | ");
}

class TypePrinter {
  /** The name of each type that has an entry of its own. It grows while the entries are written. */
  names = new Map();

  constructor(checker) {
    this.checker = checker;
  }

  printExports(entry) {
    const { checker } = this;
    const exports = checker
      .getExportsOfModule(checker.getSymbolOfSourceFile(entry))
      .map((each) => ({
        name: each.name,
        symbol: each.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(each) : each,
      }))
      .sort(byName);
    const types = exports.flatMap(({ name, symbol }) =>
      symbol.flags & SymbolFlags.Type ? { name, type: checker.getDeclaredTypeOfSymbol(symbol) } : [],
    );
    for (const { name, type } of types) if (!type.isIntrinsicType()) this.names.set(type, name);
    const entries = [
      ...types.map(({ name, type }) => ({ name, text: `export type ${name} = ${this.shape(type)}` })),
      ...exports.flatMap(({ name, symbol }) =>
        symbol.flags & SymbolFlags.Value
          ? { name, text: `export const ${name}: ${this.shape(checker.getTypeOfSymbol(symbol))}` }
          : [],
      ),
    ];
    for (const [type, name] of this.names)
      if (!types.some((each) => each.type === type)) entries.push({ name, text: `type ${name} = ${this.shape(type)}` });
    return entries
      .sort(byName)
      .map(({ text }) => `${text}\n`)
      .join("\n");
  }

  /** A type's name if it has one, and otherwise its shape. */
  mention(type) {
    if (this.names.has(type)) return this.names.get(type);
    const alias = type.getAliasTypeArguments().length === 0 && type.getAliasSymbol();
    const symbol = alias || (type.isClassOrInterface() && type.getSymbol());
    if (!symbol) return this.shape(type);
    if (!isOurs(symbol)) return symbol.name;
    let { name } = symbol;
    while ([...this.names.values()].includes(name)) name += "_";
    this.names.set(type, name);
    return name;
  }

  shape(unreduced) {
    const type = unreduced.getReducedType();
    const { checker } = this;
    const list = (types) => types.map((each) => this.mention(each));
    if (type.isUnionType()) return unionOf(list(type.getTypes()));
    if (type.isTupleType()) return `[${list(checker.getTypeArguments(type)).join(", ")}]`;
    if (type.isTypeReference() && !isOurs(type.getSymbol()))
      return `${type.getSymbol().name}<${list(checker.getTypeArguments(type)).join(", ")}>`;
    if (!type.isObjectType() && !type.isIntersectionType()) return checker.typeToString(type);
    const calls = type.getCallSignatures().map((each) => this.signature(each));
    const members = [
      ...type.getConstructSignatures().map((each) => `new ${this.signature(each)}`),
      ...type.getIndexInfos().map((each) => `[key: ${this.mention(each.keyType)}]: ${this.mention(each.valueType)}`),
      ...[...type.getProperties()].sort(byName).flatMap((each) => this.property(each)),
    ];
    if (calls.length === 1 && members.length === 0) return calls[0];
    return calls.length + members.length === 0 ? "{}" : `{\n${indented([...calls, ...members].join("\n"))}\n}`;
  }

  property(symbol) {
    const { checker } = this;
    const declaration = symbol.valueDeclaration?.resolve();
    if (symbol.name === "prototype" || symbol.name.includes("#") || declaration?.modifierFlags & HIDDEN) return [];
    if (!isOurs(symbol)) return [];
    const readonly = checker.isReadonlySymbol(symbol) ? "readonly " : "";
    const optional = symbol.flags & SymbolFlags.Optional ? "?" : "";
    return `${readonly}${symbol.name}${optional}: ${this.mention(checker.getTypeOfSymbol(symbol))}`;
  }

  /** An optional parameter shows as one that may be undefined. */
  signature(signature) {
    const parameters = signature.getParameters().map((each) => this.mention(this.checker.getTypeOfSymbol(each)));
    return `(${parameters.join(", ")}) => ${this.mention(signature.getReturnType())}`;
  }
}
