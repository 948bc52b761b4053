import { useEffect, useMemo, useRef } from "preact/hooks";
import { covers, length, pieces } from "../lib/spans.ts";
import type { Article, Span } from "../lib/types.ts";
import { day, webAddress } from "../lib/words.ts";

export interface Ends {
  subject?: Span;
  object?: Span;
}

interface Props {
  article: Article;
  ends: Ends;
  /** The part to show; by default all. */
  within?: Span;
  /** What to scroll to. Its sentence is shaded. */
  focus?: Span;
  /** Makes mentions and selected words markable. */
  mark?: (span: Span) => void;
}

/** The selected words, counted from the element's start, without the spaces round them. */
function selected(element: HTMLElement): Span | undefined {
  const selection = getSelection();
  const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
  const words = range?.toString() ?? "";
  if (!range || !words.trim() || !element.contains(range.commonAncestorContainer)) return;
  const before = new Range();
  before.setStart(element, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const start = length(before.toString()) + length(words) - length(words.trimStart());
  selection?.removeAllRanges();
  return { start, end: start + length(words.trim()) };
}

export function ArticleText({ article, ends, within, focus, mark }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const letters = useMemo(() => [...article.text], [article.text]);
  const range = within ?? { start: 0, end: letters.length };
  const mentions = mark ? article.mentions : [];
  const sentence = focus && article.sentences.find((own) => own.end > focus.start);
  const spans = [...mentions, ends.subject, ends.object, sentence].filter((own) => !!own);

  useEffect(() => {
    element.current?.querySelector(".cited")?.scrollIntoView({ block: "nearest" });
  }, [sentence?.start]);

  const release = (target: Element) => {
    const words = element.current && selected(element.current);
    const mention =
      mentions[Number(target.closest<HTMLElement>("[data-mention]")?.dataset.mention)];
    if (words) mark?.({ start: words.start + range.start, end: words.end + range.start });
    else if (mention) mark?.(mention);
  };
  const press = (event: KeyboardEvent) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    release(event.target as Element);
  };

  const all = pieces(letters, range, spans).map((piece) => {
    const role = (["subject", "object"] as const).find(
      (own) => ends[own] && covers(ends[own], piece),
    );
    const nth = mentions.findIndex((own) => covers(own, piece));
    const words = role ? <mark class={role}>{piece.text}</mark> : piece.text;
    const node =
      nth < 0 ? (
        words
      ) : (
        // biome-ignore lint/a11y/useSemanticElements: a button's words cannot wrap or be selected
        <span
          key={piece.start}
          role="button"
          tabIndex={0}
          aria-pressed={!!role}
          data-mention={nth}
          data-type={mentions[nth]?.type}
        >
          {words}
        </span>
      );
    const side = sentence && piece.start >= sentence.start ? (covers(sentence, piece) ? 1 : 2) : 0;
    return { node, side };
  });
  const part = (side: number) => all.filter((own) => own.side === side).map((own) => own.node);

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it listens for the mentions inside it
    <div
      ref={element}
      class="prose"
      onClick={mark && ((event) => release(event.target as Element))}
      onKeyDown={mark && press}
    >
      {part(0)}
      {sentence && <span class="cited">{part(1)}</span>}
      {part(2)}
    </div>
  );
}

export function Byline({ article }: { article: Article }) {
  const address = webAddress(article.url);
  const { outlet } = article.metadata;
  return (
    <p class="byline">
      {typeof outlet === "string" && <span>{outlet}</span>}
      <span>{article.date ? day(article.date) : "Undated"}</span>
      {address && (
        <a href={address.href} target="_blank" rel="noreferrer">
          {address.hostname} ↗
        </a>
      )}
    </p>
  );
}
