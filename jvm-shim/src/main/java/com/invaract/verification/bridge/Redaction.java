package com.invaract.verification.bridge;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Applies the engine's regexes to the strings that the core lists as free text. */
public final class Redaction {
  /** What Spark puts in the place of a match. */
  private static final String MARK = "*********(redacted)";

  private final Map<List<Object>, Pattern> regexes = new ConcurrentHashMap<>();

  /** Hides the matches of {@code regex} from now on. */
  public void add(Pattern regex) {
    regexes.putIfAbsent(List.of(regex.pattern(), regex.flags()), regex);
  }

  /**
   * Returns {@code json} with every match hidden.
   *
   * @param document what the core gave it as: {@code event}, {@code report} or {@code draft}
   */
  public byte[] apply(String document, byte[] json) {
    if (regexes.isEmpty()) {
      return json;
    }
    Core core = Core.bundled();
    Message listed = new Message(JsonReader.read(core.bare("freeText", document, json)));
    Map<String, String> replacements = new HashMap<>();
    for (String text : listed.texts("freeText")) {
      String hidden = hide(text);
      if (!hidden.equals(text)) {
        replacements.put(text, hidden);
      }
    }
    return core.bare("redact", Map.of("document", document, "replacements", replacements), json);
  }

  /** Every regex sees the original, as one's mark could otherwise break another's match. */
  String hide(String text) {
    List<MatchResult> matches = new ArrayList<>();
    regexes.values().forEach(regex -> regex.matcher(text).results().forEach(matches::add));
    matches.sort(Comparator.comparingInt(MatchResult::start));
    StringBuilder out = new StringBuilder();
    int at = 0;
    for (MatchResult match : matches) {
      if (match.start() >= at) {
        out.append(text, at, match.start()).append(MARK);
      }
      at = Math.max(at, match.end());
    }
    return out.append(text, at, text.length()).toString();
  }
}
