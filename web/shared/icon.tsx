import type { ComponentChildren, JSX } from "preact";

const RING = "M8 2.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 0 0 0-11";

/** Drawn rather than typed, so that they look alike whatever fonts a machine has. */
const PATHS = {
  check: "M3 8.5l3.3 3.3L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  dash: "M4 8h8",
  plus: "M8 3.5v9M3.5 8h9",
  ring: RING,
  clock: `${RING}M8 5.2V8l2 1.2`,
  barred: `${RING}M4.2 11.8l7.6-7.6`,
  repeat: "M13 8a5 5 0 1 1-1.6-3.7M12 1.8v3h-3",
  back: "M6 3.5L3 6.5l3 3M3 6.5h6.5a3.2 3.2 0 0 1 0 6.5H8",
  alert: "M8 2.5l6 11H2zM8 7v2.6M8 11.6v.1",
  question: "M5.5 5.6a2.5 2.5 0 1 1 3.7 2.2C8.4 8.3 8 8.8 8 9.8M8 12.7v.1",
  flask: "M6 2.5h4M6.7 2.5v4L3 13.5h10l-3.7-7v-4",
  down: "M8 3v10M4 9l4 4l4-4",
  up: "M8 13V3M4 7l4-4l4 4",
  left: "M13 8H3M7 4L3 8l4 4",
  moon: "M13.2 9.5A5.6 5.6 0 0 1 6.5 2.8a5.6 5.6 0 1 0 6.7 6.7z",
  sun: "M8 5.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  wheel: "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M8 8q-3-3 0-6.5M8 8q4.1-1.1 5.6 3.25M8 8q-1.1 4.1-5.6 3.25",
};

export type IconName = keyof typeof PATHS;
export type Tone = "good" | "bad" | "warn" | "accent" | "plain";

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

/** Says its meaning three times over: by word, by shape and by colour. */
export function Badge(props: { tone: Tone; icon: IconName; children: ComponentChildren }): JSX.Element {
  return (
    <span class={`badge ${props.tone}`}>
      <Icon name={props.icon} />
      {props.children}
    </span>
  );
}
