package com.invaract.sparkadapter.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * Derives constraints from the rows that Spark gave, each as tight as it can be: one for each value
 * that a column had, and ranges that just hold, or just miss, its ends.
 */
public final class DerivedConstraints {
  /** A constraint, and whether a value that is not null met it, and whether one broke it. */
  public record Probe(int column, String constraint, boolean met, boolean broken) {}

  private static final int MOST_VALUES = 10;

  private static final Map<String, IntPredicate> BOUNDS =
      new TreeMap<>(
          Map.of(
              "gte", it -> it >= 0, "gt", it -> it > 0, "lte", it -> it <= 0, "lt", it -> it < 0));

  private final StructType schema;
  private final int firstAttempt;
  private final List<Object[]> rows = new ArrayList<>();
  private final List<Probe> probes = new ArrayList<>();

  /** The columns from {@code firstAttempt} on are also null where Spark would have failed. */
  public DerivedConstraints(StructType schema, List<Row> results, int firstAttempt) {
    this.firstAttempt = firstAttempt;
    this.schema = schema;
    for (Row result : results) {
      Object[] row = new Object[schema.size()];
      for (int i = 0; i < row.length; i++) {
        row[i] = comparable(result.get(i));
      }
      rows.add(row);
    }
    for (int i = 0; i < schema.size(); i++) {
      probe(i);
    }
  }

  public List<Probe> all() {
    return probes;
  }

  /** Returns the fields of an output that has every probe, in their order. */
  public String fields() {
    List<String> fields = new ArrayList<>();
    for (int i = 0; i < schema.size(); i++) {
      int column = i;
      String constraints =
          probes.stream()
              .filter(it -> it.column == column)
              .map(Probe::constraint)
              .collect(joining(", "));
      fields.add(
          "{name: c%d, type: '%s', constraints: [%s]}"
              .formatted(i, type(i).catalogString(), constraints));
    }
    return "[" + String.join(",\n  ", fields) + "]";
  }

  private void probe(int column) {
    TreeSet<Object> seen = new TreeSet<>(DerivedConstraints::compare);
    rows.stream().map(row -> row[column]).filter(Objects::nonNull).forEach(seen::add);
    if (seen.isEmpty()) {
      return;
    }
    List<Object> spelt = seen.stream().filter(it -> spell(it) != null).toList();
    for (int i = 0; i < Math.min(spelt.size(), MOST_VALUES); i++) {
      Object value =
          spelt.get(spelt.size() <= MOST_VALUES ? i : i * (spelt.size() - 1) / (MOST_VALUES - 1));
      add(column, "equals, value: " + spell(value), row -> compare(row[column], value) == 0);
    }
    if (spelt.size() > 1 && spelt.size() <= MOST_VALUES) {
      for (List<Object> some : List.of(spelt, spelt.subList(1, spelt.size()))) {
        String values = some.stream().map(it -> spell(it)).collect(joining(", "));
        add(column, "oneOf, values: [" + values + "]", row -> some.contains(row[column]));
      }
    }
    if (seen.first() instanceof String) {
      lengths(column, new TreeSet<>(seen.stream().map(DerivedConstraints::length).toList()));
    } else if (!spelt.isEmpty() && !(seen.first() instanceof Boolean)) {
      List<Object> ends = new ArrayList<>(List.of(spelt.get(0), spelt.get(spelt.size() - 1)));
      if (seen.first() instanceof Double) {
        ends.add(Double.POSITIVE_INFINITY);
      }
      for (Object end : ends) {
        BOUNDS.forEach(
            (key, holds) ->
                add(
                    column,
                    "range, " + key + ": " + spell(end),
                    row -> holds.test(compare(row[column], end))));
      }
    }
    siblings(column);
  }

  private void lengths(int column, NavigableSet<Integer> seen) {
    for (int length : seen) {
      add(column, "length, exact: " + length, row -> length(row[column]) == length);
    }
    for (int slack : List.of(0, 1)) {
      int least = seen.first() + slack;
      int most = Math.max(0, seen.last() - slack);
      add(column, "length, min: " + least, row -> length(row[column]) >= least);
      add(column, "length, max: " + most, row -> length(row[column]) <= most);
    }
  }

  /** The first columns are those that the others are computed from. */
  private void siblings(int column) {
    int found = 0;
    for (int i = 0; i < column && found < 3; i++) {
      int other = i;
      if (type(other).equals(type(column))) {
        found++;
        List<Object[]> real =
            rows.stream().filter(row -> other < firstAttempt || row[other] != null).toList();
        BOUNDS.forEach(
            (key, holds) ->
                add(
                    real,
                    column,
                    "fieldRange, " + key + ": c" + other,
                    row -> row[other] == null || holds.test(compare(row[column], row[other]))));
      }
    }
  }

  private void add(int column, String constraint, Predicate<Object[]> test) {
    add(rows, column, constraint, test);
  }

  private void add(List<Object[]> among, int column, String constraint, Predicate<Object[]> test) {
    List<Object[]> present = among.stream().filter(row -> row[column] != null).toList();
    probes.add(
        new Probe(
            column,
            "{type: " + constraint + "}",
            present.stream().anyMatch(test),
            !present.stream().allMatch(test)));
  }

  private DataType type(int column) {
    return schema.fields()[column].dataType();
  }

  /** Returns a value as a contract writes it, or null if none can. */
  private static String spell(Object value) {
    String text = value.toString();
    if (value instanceof Double real) {
      return real.isNaN() ? null : text.replace("Infinity", "1e999");
    }
    if (value instanceof Temporal) {
      return Character.isDigit(text.charAt(0)) ? text : null;
    }
    return value instanceof String ? '"' + text + '"' : text;
  }

  /** Adding zero makes {@code -0.0} plain. Java, like Spark, puts NaN last. */
  private static Object comparable(Object value) {
    return value instanceof Double || value instanceof Float
        ? (Object) (((Number) value).doubleValue() + 0.0)
        : value;
  }

  @SuppressWarnings("unchecked") // Both are of one column's type.
  private static int compare(Object a, Object b) {
    if (a instanceof String text) {
      return Arrays.compareUnsigned(text.getBytes(UTF_8), ((String) b).getBytes(UTF_8));
    }
    return ((Comparable<Object>) a).compareTo(b);
  }

  private static int length(Object value) {
    String text = (String) value;
    return text.codePointCount(0, text.length());
  }
}
