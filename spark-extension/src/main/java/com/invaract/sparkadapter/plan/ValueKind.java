package com.invaract.sparkadapter.plan;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;

/** How a value is written into a serialised plan, which follows from its class. */
enum ValueKind {
  /** An object with a node of its own. */
  OBJECT,
  /** A row of the job's data. */
  DATA,
  NULL,
  FLAG,
  IDENTITY,
  OPTION,
  OPTIONAL,
  SCALA_MAP,
  SCALA_ITERABLE,
  MAP,
  LIST,
  ARRAY,
  ADDRESS,
  CONSTANT,
  UTF8,
  /** A value that its {@code toString} states in full. */
  PRINTED;

  /** The first that fits wins. */
  private static final List<Map.Entry<Class<?>, ValueKind>> BY_TYPE =
      List.of(
          Map.entry(TreeNode.class, OBJECT),
          // A struct type is also a sequence.
          Map.entry(DataType.class, OBJECT),
          Map.entry(Boolean.class, FLAG),
          Map.entry(ClassDescriptor.Identity.class, IDENTITY),
          Map.entry(scala.Option.class, OPTION),
          Map.entry(Optional.class, OPTIONAL),
          Map.entry(scala.collection.Map.class, SCALA_MAP),
          Map.entry(Map.class, MAP),
          Map.entry(scala.collection.Iterable.class, SCALA_ITERABLE),
          Map.entry(List.class, LIST),
          Map.entry(Object[].class, ARRAY),
          Map.entry(InternalRow.class, DATA),
          Map.entry(Row.class, DATA),
          Map.entry(URI.class, ADDRESS),
          Map.entry(Enum.class, CONSTANT),
          Map.entry(UTF8String.class, UTF8),
          Map.entry(String.class, PRINTED),
          Map.entry(Number.class, PRINTED),
          Map.entry(Character.class, PRINTED),
          Map.entry(Decimal.class, PRINTED),
          Map.entry(Path.class, PRINTED),
          Map.entry(scala.Enumeration.Value.class, PRINTED));

  private static final ClassValue<ValueKind> KNOWN =
      new ClassValue<>() {
        @Override
        protected ValueKind computeValue(Class<?> type) {
          for (Map.Entry<Class<?>, ValueKind> entry : BY_TYPE) {
            if (entry.getKey().isAssignableFrom(type)) {
              return entry.getValue();
            }
          }
          return OBJECT;
        }
      };

  static ValueKind of(Object value) {
    return value == null ? NULL : KNOWN.get(value.getClass());
  }
}
