package com.invaract.sparkadapter.testing;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Makes queries of random expressions over {@link EdgeValues}. A kind of value is a letter: Whole,
 * any Number, Text, Boolean, Date or timeStamp.
 *
 * <p>Whatever can fail is inside {@code attempt(...)}, so that one row's error need not end a
 * query. The query is checked without it.
 */
public final class RandomQueries {
  private static final String KINDS = "WNTBDS";

  /**
   * In a form, {@code #N} is an expression of that kind and {@code #n} is that or a literal. {@code
   * #1} and {@code #2} repeat the first and second of those. Other letters pick from {@link
   * #LITERALS}.
   */
  private static final Map<Character, List<String>> FORMS =
      Map.of(
          'W',
          split(
              """
              #W + #w; #W - #w; #w - #W; #W * #w; #W % #w; pmod(#W, #w); #W div #w; -#W; abs(#W)
              #W + #k + #k; #W + #w - #2; try_add(#W, #w); try_multiply(#W, #w); round(#W, #r)
              CAST(#N AS #i); CAST(#N AS #i); try_cast(#N AS #i); CAST(#B AS int); CAST(#T AS #i)
              length(#T); length(#T); year(#D); month(#D); day(#D); dayofweek(#D); hour(#S)
              weekofyear(#D); datediff(#D, #d); crc32(#T); size(array(#W, #w)); floor(double(#N))
              ceil(double(#N)); size(IF(#B, array(#w), NULL)); CASE WHEN #W #o #w THEN #1 - #2 END
              """),
          'N',
          split(
              """
              #N + #n; #N - #n; #n - #N; #N * #n; #N / #n; #n / #N; #N % #n; pmod(#N, #n); -#N; #W
              abs(#N); round(#N); round(#N, #r); bround(#N, #r); floor(#N); ceil(#N); ceil(#N, #r)
              floor(#N, #r); sqrt(#N); exp(#N); CAST(#N AS #y); CAST(#N AS #y); try_cast(#N AS #y)
              CAST(#T AS #y); try_divide(#N, #n); CAST(#N AS decimal(20,4)) div #w; #N * #1
              IF(isnan(#N), #n, #1); IF(abs(#N) #o #n, #1, NULL); IF(CAST(#N AS #y) #o #n, #1, NULL)
              """),
          'T',
          split(
              """
              concat(#T, #t); #t || #T || #t; concat_ws(#t, #T, #t); substring(#T, #k, #k)
              substr(#T, #k); substring(#T, int(#W), int(#W)); left(#T, #k); right(#T, #k); md5(#T)
              lpad(#T, #k, #t); rpad(#T, #k, #t); rpad(#T, #k); upper(#T); lower(#T); trim(#T)
              ltrim(#T); rtrim(#T); trim(#t FROM #T); reverse(#T); sha1(#T); sha2(#T, #h)
              string(#N); string(#W); string(#B); string(#D); string(#S)
              IF(length(#T) #o #k, #1, NULL)
              """),
          'B',
          split(
              """
              #N #o #n; #N #o #n; #W #o #w; #W #o #w; #T #o #t; #D #o #d; #S #o #s; #D #o #S; NOT #B
              #B AND #B; #B OR #B; NOT (#B AND #B); NOT (#B OR #B); #N IS NULL; #T IS NOT NULL
              #N BETWEEN #n AND #n; #W NOT BETWEEN #w AND #w; #W IN (#w, #w, #w); #N NOT IN (#n, #n)
              #T IN (#t, #t); #T NOT IN (#t, #t); isnan(#N); NOT isnan(#N); length(#T) #o #k
              boolean(#N); #B IS NOT TRUE; #B IS FALSE; #D #o '2024-01-31'; #S #o '2024-01-31'
              """),
          'D',
          split("date_add(#D, int(#W)); date_sub(#D, #k); #D + #k; date(#S); date(#T)"),
          'S',
          split("timestamp(#D); timestamp(#T); timestamp(CAST(#S AS timestamp_ntz))"));

  /** Forms for every kind, where {@code X} and {@code x} stand for it. */
  private static final List<String> GENERAL =
      split(
          """
          coalesce(#X, #x); nvl(#X, #x); nullif(#X, #x); greatest(#X, #x); least(#X, #x)
          greatest(#X, #x, #x); least(greatest(#X, #x), #x); IF(#B, #x, #x); CASE WHEN #B THEN #x END
          CASE WHEN #X #o #x THEN #1 ELSE #2 END; CASE WHEN #X #o #x THEN #2 ELSE #1 END
          CASE WHEN #X #o #x THEN #x WHEN #1 #o #x THEN #x ELSE #1 END; IF(#X IN (#x, #x), #1, #x)
          IF(#X NOT IN (#x, #x), #x, #1); IF(#X IS NULL, #x, #1); IF(coalesce(#X, #x) #o #x, #1, NULL)
          IF(#X #o #x OR #B, #x, #1); IF(#X #o #x AND #B, #x, #1); element_at(array(#X, #x), 2)
          IF(#B, named_struct('f', #X), NULL).f; IF(named_struct('f', #X).f #o #x, #1, NULL)
          """);

  private static final Map<Character, List<String>> LITERALS =
      Map.ofEntries(
          Map.entry(
              'w',
              split(
                  "0; 1; -1; 2; 7; 100; -100; 127Y; 2147483647; -2147483648; 5000000000L; NULL +"
                      + " 1")),
          Map.entry(
              'n',
              split(
                  "0; 1; -1; 100; 0.5; -0.05; 99.995; 0.1D; 0.1F; -0.0D; 1E300; 3; double('NaN');"
                      + " double('Infinity')")),
          Map.entry(
              't',
              split(
                  "''; 'a'; 'NEW'; ' b '; 'ß'; '😀x'; '12'; '-7'; '1.005'; '2024-01-31';"
                      + " string(NULL)")),
          Map.entry('b', split("true; false; boolean(NULL)")),
          Map.entry(
              'd', split("DATE'2024-01-31'; DATE'2024-02-01'; DATE'1970-01-01'; DATE'9999-12-31'")),
          Map.entry(
              's', split("TIMESTAMP'2024-01-31 00:00:00'; TIMESTAMP'2024-01-31 23:59:59.999999Z'")),
          Map.entry('k', split("0; 1; 2; 3; 5; 10; -1; -2; -5")),
          Map.entry('r', split("0; 1; 2; -1; -2")),
          Map.entry('h', split("0; 224; 256; 512; 7")),
          Map.entry('o', split("<; <=; >; >=; =; <>; <=>; <; >=")),
          Map.entry('i', split("tinyint; smallint; int; bigint")),
          Map.entry(
              'y',
              split(
                  "int; bigint; float; double; decimal(4,1); decimal(10,2); decimal(38,18);"
                      + " decimal(38,0)")));

  private static final Pattern HOLE = Pattern.compile("#(\\w)");

  private record Column(String name, char kind) {}

  /** Its rows also have the key {@code k}. */
  private record Relation(String sql, List<Column> columns) {}

  private final Random random;
  private int names;

  public RandomQueries(long seed) {
    random = new Random(seed);
  }

  /** Returns a query whose columns are {@code c0} and so on. */
  public String query(int expressions) {
    List<Column> all =
        EdgeValues.COLUMNS.stream().map(it -> new Column(it.name(), it.kind())).toList();
    Relation from = projected(new Relation("SELECT * FROM edges", all), 0);
    for (int steps = random.nextInt(4); steps > 0; steps--) {
      from = step(from);
    }
    List<String> values = new ArrayList<>(from.columns.stream().map(Column::name).toList());
    while (values.size() < from.columns.size() + expressions) {
      char kind = "WWWNNNNNTTBDS".charAt(random.nextInt(13));
      values.add("attempt(" + expression(kind, 1 + random.nextInt(5) / 2, from.columns) + ")");
    }
    String list =
        IntStream.range(0, values.size())
            .mapToObj(i -> values.get(i) + " c" + i)
            .collect(joining(",\n"));
    return "SELECT " + list + "\nFROM (" + from.sql + ")";
  }

  private Relation step(Relation from) {
    return switch (random.nextInt(9)) {
      case 0, 1, 2 -> filtered(from);
      case 3 -> projected(from, 1);
      case 4 -> {
        Relation left = projected(filtered(from), 1);
        String operator = pick(split("UNION ALL; UNION ALL; UNION; EXCEPT; INTERSECT"));
        Relation right = projected(from, random.nextInt(2));
        yield new Relation("(%s) %s (%s)".formatted(left.sql, operator, right.sql), left.columns);
      }
      case 5, 6 -> joined(from);
      case 7 -> {
        String keys = pick(split("k % 7; k % 50; ROLLUP(k % 7)"));
        String key = keys.replaceAll("ROLLUP|[()]", "");
        Relation groups = summarised(from, false, key);
        yield new Relation(groups.sql + " GROUP BY " + keys, groups.columns);
      }
      default -> summarised(from, true, "k");
    };
  }

  private Relation filtered(Relation from) {
    String condition = expression('B', 1 + random.nextInt(2), from.columns);
    return new Relation(
        "SELECT * FROM (%s) WHERE attempt(%s)".formatted(from.sql, condition), from.columns);
  }

  /** Keeps few columns, so that filters and expressions meet. A row that fails is dropped whole. */
  private Relation projected(Relation from, int depth) {
    List<Column> columns = new ArrayList<>();
    List<String> values = new ArrayList<>();
    List<String> items = new ArrayList<>();
    for (char kind : ("WN" + KINDS + "D").toCharArray()) {
      values.add(expression(kind, random.nextInt(depth + 1), from.columns));
      String value = values.get(values.size() - 1);
      items.add((depth == 0 ? value : "attempt(" + value + ")") + " " + add(columns, kind));
    }
    String guard =
        depth == 0
            ? ""
            : " WHERE attempt(hash(%s)) IS NOT NULL".formatted(String.join(", ", values));
    return new Relation(
        "SELECT k, %s FROM (%s)%s".formatted(String.join(", ", items), from.sql, guard), columns);
  }

  /** Both sides are one CTE, so what holds of a row must not be taken to hold across them. */
  private Relation joined(Relation from) {
    String type = pick(split("INNER; LEFT; RIGHT; FULL; LEFT SEMI; LEFT ANTI"));
    Function<String, List<Column>> side =
        alias ->
            from.columns.stream().map(it -> new Column(alias + "." + it.name, it.kind)).toList();
    List<Column> both = new ArrayList<>(side.apply("l"));
    both.addAll(side.apply("r"));
    List<Column> columns = new ArrayList<>();
    String list =
        (type.contains(" ") ? side.apply("l") : both)
            .stream().map(it -> it.name + " " + add(columns, it.kind)).collect(joining(", "));
    String cte = "cte" + names++;
    String sql =
        "SELECT * FROM (WITH %s AS (%s) SELECT l.k, %s FROM %1$s l %s JOIN %1$s r ON l.k = r.k + 1 AND attempt(%s))"
            .formatted(cte, from.sql, list, type, expression('B', 1, both));
    return new Relation(sql, columns);
  }

  private Relation summarised(Relation from, boolean overWindow, String key) {
    List<Column> columns = new ArrayList<>();
    List<String> items = new ArrayList<>();
    String order = " OVER (PARTITION BY k % 5 ORDER BY k";
    String frame = pick(split("; ROWS 2 PRECEDING; ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING"));
    String over = overWindow ? order + " " + frame + ")" : "";
    for (int i = 0; i < KINDS.length(); i++) {
      char kind = KINDS.charAt(i);
      String of = expression(kind, 0, from.columns);
      List<String> calls = new ArrayList<>(List.of("min(@)" + over, "max(@)" + over));
      if (overWindow) {
        calls.add(
            pick(split("@; lag(@); lead(@, 1, @); nth_value(@, 2)"))
                .replaceFirst("\\)$", ")" + order + ")"));
      }
      if (kind == 'W') {
        calls.add(
            pick(split("count(@); count(*); try_sum(@); sum(hash(@) % 3); count_if(@ > 0)"))
                + over);
        calls.add(
            overWindow
                ? pick(split("row_number(); rank(); dense_rank(); ntile(3)")) + order + ")"
                : "count(*) FILTER (WHERE @ > 1)");
      } else if (kind == 'N') {
        calls.add(pick(split("try_avg(@); avg(double(@))")) + over);
        calls.add(pick(split("try_sum(@); sum(double(@))")) + over);
      }
      calls.forEach(call -> items.add(call.replace("@", of) + " " + add(columns, kind)));
    }
    return new Relation(
        "SELECT %s k, %s FROM (%s)".formatted(key, String.join(", ", items), from.sql), columns);
  }

  private String add(List<Column> columns, char kind) {
    columns.add(new Column("v" + names++, kind));
    return columns.get(columns.size() - 1).name;
  }

  private String expression(char kind, int depth, List<Column> columns) {
    if (depth == 0) {
      return pick(columns.stream().filter(it -> it.kind == kind).toList()).name;
    }
    String form =
        random.nextInt(kind == 'B' ? 8 : 5) < 2
            ? pick(GENERAL)
                .replace("#X", "#" + kind)
                .replace("#x", "#" + Character.toLowerCase(kind))
            : pick(FORMS.get(kind));
    List<String> operands = new ArrayList<>();
    return "("
        + HOLE.matcher(form)
            .replaceAll(
                hole ->
                    Matcher.quoteReplacement(
                        fill(hole.group(1).charAt(0), depth, columns, operands)))
        + ")";
  }

  private String fill(char hole, int depth, List<Column> columns, List<String> operands) {
    char kind = Character.toUpperCase(hole);
    if (Character.isDigit(hole)) {
      return operands.get(hole - '1');
    }
    if (KINDS.indexOf(kind) < 0) {
      return pick(LITERALS.get(hole));
    }
    boolean literal = hole != kind && random.nextInt(5) < 3;
    operands.add(
        literal
            ? "(" + pick(LITERALS.get(hole)) + ")"
            : expression(kind, random.nextInt(depth), columns));
    return operands.get(operands.size() - 1);
  }

  private <T> T pick(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }

  static List<String> split(String items) {
    return List.of(items.strip().split("; |\n", -1));
  }
}
