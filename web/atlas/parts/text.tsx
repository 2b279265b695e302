import type { ComponentChildren, JSX } from "preact";
import { Icon } from "../../shared/icon.js";
import { useScene } from "../context.js";

/** Sets what stands between backticks as code. It makes text nodes only, whatever the text holds. */
export function Prose({ text }: { text: string }): JSX.Element {
  return (
    <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
  );
}

export function Heading({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="heading">
      <h1>{title}</h1>
      {children && <p class="muted">{children}</p>}
    </div>
  );
}

export function Panel(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card panel">
      <div class="panel-head">
        <h2>{props.title}</h2>
        {props.aside && <div class="muted">{props.aside}</div>}
      </div>
      {props.children}
    </section>
  );
}

export function Stats({ of }: { of: readonly (readonly [name: string, value: string])[] }): JSX.Element {
  return (
    <dl class="stats">
      {of.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Empty({ title, text }: { title: string; text: string }): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p class="muted">
        <Prose text={text} />
      </p>
    </div>
  );
}

export function Missing({ what }: { what: string }): JSX.Element {
  return (
    <Heading title={`This atlas has no such ${what}`}>
      <a href="#/">Go to the overview</a>
    </Heading>
  );
}

/** A cluster's title, which leads to its page if it has one here. */
export function ClusterLink({ id, otherwise = id }: { id: string; otherwise?: string }): JSX.Element {
  const { clusters, href } = useScene();
  const cluster = clusters.get(id);
  if (!cluster) return <Prose text={otherwise} />;
  return (
    <a class="quiet" href={href(`cluster/${id}`)}>
      <Prose text={cluster.title} />
    </a>
  );
}

export function Trouble({ text }: { text: string }): JSX.Element {
  return (
    <p class="callout bad" role="alert">
      <Icon name="alert" /> <Prose text={text} />
    </p>
  );
}
