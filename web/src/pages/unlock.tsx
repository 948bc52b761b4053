import { useState } from "preact/hooks";
import { keepToken, TOKEN_PATTERN, token } from "../lib/token.ts";
import { Field, Form } from "../ui/form.tsx";
import { Brand } from "../ui/masthead.tsx";
import { Problem } from "../ui/states.tsx";

export function Unlock() {
  const [given, setGiven] = useState("");
  return (
    <main class="unlock">
      <Form class="card stack" submit={() => keepToken(given)}>
        <Brand />
        <h1>This server needs a token</h1>
        <p class="muted">Whoever started it has the token. It is kept until you close this tab.</p>
        {token() && <Problem error="The server did not accept that token." />}
        <Field
          label="Token"
          type="password"
          pattern={TOKEN_PATTERN}
          value={given}
          set={(own) => setGiven(own.trim())}
          required
          autofocus
        />
        <button type="submit" class="primary">
          Continue
        </button>
      </Form>
    </main>
  );
}
