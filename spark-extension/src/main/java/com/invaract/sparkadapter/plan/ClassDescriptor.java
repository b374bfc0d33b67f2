package com.invaract.sparkadapter.plan;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.Reflect.Getter;
import com.invaract.sparkadapter.plan.FieldAccessor.Kind;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Constructor;
import java.lang.reflect.Parameter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnaryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.LeafLike;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import scala.Product;

/** The fields by which the objects of one class are described to the core. */
final class ClassDescriptor {
  // It gives a Seq, which is another type in each version of Scala.
  private static final MethodHandle PRIVATE_KEYS =
      Reflect.handle(Alias.class, "nonInheritableMetadataKeys");

  private static final Metadata NO_METADATA = Metadata.empty();

  /** The number of a column, which the table has a form of its own for. */
  static final class Identity {
    final long id;

    Identity(ExprId column) {
      id = column.id();
    }
  }

  /** The class's entry in a plan's table. */
  final byte[] header;

  final FieldAccessor[] members;

  /** For each field, whether all the keys of a map in it are sent. */
  final boolean[] sentWhole;

  /** For each field, whether its object waits until the core has asked a question. */
  final boolean[] sentLate;

  private ClassDescriptor(Class<?> type, SerializationSpec guide, Map<String, Getter> fields) {
    List<String> parts = new ArrayList<>(List.of(type.getName(), kindOf(type)));
    parts.addAll(fields.keySet());
    header = String.join(";", parts).getBytes(StandardCharsets.UTF_8);
    members = fields.values().stream().map(FieldAccessor::of).toArray(FieldAccessor[]::new);
    sentWhole = new boolean[members.length];
    sentLate = new boolean[members.length];
    int index = 0;
    for (String name : fields.keySet()) {
      sentLate[index] = guide.lateFields.contains(ownerOf(type) + name);
      sentWhole[index++] = guide.partitionFields.contains(name);
    }
  }

  static ClassDescriptor of(Class<?> type, SerializationSpec guide) {
    Map<String, Getter> fields = new LinkedHashMap<>();
    if (guide.judgedByClass.contains(type.getName())) {
      return new ClassDescriptor(type, guide, fields);
    }
    if (type == AttributeReference.class) {
      addNamedFields(fields);
      return new ClassDescriptor(type, guide, fields);
    }
    if (type == Alias.class) {
      addAliasFields(fields);
      return new ClassDescriptor(type, guide, fields);
    }
    if (Product.class.isAssignableFrom(type) && OpaqueObjects.mayWalk(type)) {
      // Delta's relation is an anonymous subclass, whose own constructor names other things.
      addProductFields(Reflect.owner(type, "productArity"), fields);
    }
    if (LogicalPlan.class.isAssignableFrom(type)) {
      addPlanFields(type, guide, fields);
    } else if (Expression.class.isAssignableFrom(type)) {
      addExpressionFields(type, fields);
    } else if (DataType.class.isAssignableFrom(type)) {
      fields.put("typeName", target -> ((DataType) target).typeName());
    } else if (type == Metadata.class) {
      fields.put("entries", target -> ((Metadata) target).map());
    } else if (type == TableOutline.class) {
      TableOutline.addFields(fields);
    }
    OpaqueObjects.addFields(type, fields);
    if (type.getName().startsWith(OpaqueObjects.SQL)) {
      trim(type, guide, fields);
    }
    return new ClassDescriptor(type, guide, fields);
  }

  private static void trim(Class<?> type, SerializationSpec guide, Map<String, Getter> fields) {
    String owner = ownerOf(type);
    for (String prefix : List.of(owner, kindOf(type) + ".")) {
      fields.keySet().removeIf(name -> guide.unreadFields.contains(prefix + name));
    }
    fields.replaceAll(
        (name, getter) ->
            guide.outlinedTables.contains(owner + name)
                ? target -> TableOutline.of(getter.get(target))
                : getter);
  }

  private static String ownerOf(Class<?> type) {
    return type.getName().substring(type.getName().lastIndexOf('.') + 1) + ".";
  }

  private static String kindOf(Class<?> type) {
    if (Command.class.isAssignableFrom(type)) {
      return "command";
    }
    if (LogicalPlan.class.isAssignableFrom(type)) {
      return "plan";
    }
    if (Expression.class.isAssignableFrom(type)) {
      return "expression";
    }
    return DataType.class.isAssignableFrom(type) ? "type" : "other";
  }

  /** Names a case class's elements after its constructor, as Scala 2.12 keeps no other record. */
  private static void addProductFields(Class<?> type, Map<String, Getter> fields) {
    Parameter[] parameters =
        Arrays.stream(type.getConstructors())
            .filter(constructor -> keepsAll(type, constructor))
            .max(Comparator.comparingInt(Constructor::getParameterCount))
            .map(Constructor::getParameters)
            .orElse(new Parameter[0]);
    List<String> names = new ArrayList<>();
    for (Parameter parameter : parameters) {
      if (!parameter.getName().equals("$outer")) {
        names.add(parameter.getName());
      }
    }
    for (int i = 0; i < names.size(); i++) {
      fields.put(names.get(i), FieldAccessor.element(i));
    }
  }

  // A secondary constructor can have more parameters than the primary one, but not a getter each.
  private static boolean keepsAll(Class<?> type, Constructor<?> constructor) {
    return type.getConstructors().length == 1
        || Arrays.stream(constructor.getParameters())
            .allMatch(parameter -> Reflect.getter(type, parameter.getName()).isPresent());
  }

  private static void addPlanFields(
      Class<?> type, SerializationSpec guide, Map<String, Getter> fields) {
    fields.put("children", FieldAccessor.of(Kind.CHILDREN));
    // VALUES keeps its rows as expressions for as long as one of them calls a function.
    if (type.getName().endsWith("InlineTable")) {
      fields.remove("rows");
    }
    if (Command.class.isAssignableFrom(type) || type.getName().equals(CommandIds.STREAM)) {
      fields.put("mark", CommandIds::of);
    }
    if (Command.class.isAssignableFrom(type)) {
      fields.put("sourceStart", ClassDescriptor::sourceStart);
      if (guide.describesRows) {
        fields.put("deterministic", ClassDescriptor::isDeterministic);
      }
    } else if (!guide.derivedOutputs.contains(type.getName())) {
      fields.put("output", FieldAccessor.of(Kind.OUTPUT));
    }
  }

  /** {@link PlanSerializer} writes these for an attribute by itself, and in this order. */
  private static void addNamedFields(Map<String, Getter> fields) {
    fields.put("name", target -> ((NamedExpression) target).name());
    fields.put("exprId", target -> new Identity(((NamedExpression) target).exprId()));
    fields.put("dataType", target -> ((Expression) target).dataType());
    fields.put("nullable", target -> ExpressionFacts.nullable((Expression) target));
    fields.put("metadata", target -> unlessEmpty(((NamedExpression) target).metadata()));
  }

  private static void addExpressionFields(Class<?> type, Map<String, Getter> fields) {
    boolean isLeaf = LeafLike.class.isAssignableFrom(type);
    if (!isLeaf) {
      fields.replaceAll((name, getter) -> FieldAccessor.of(getter).unlessArgument());
    }
    if (NamedExpression.class.isAssignableFrom(type)) {
      addNamedFields(fields);
      fields
          .keySet()
          .removeAll(List.of("qualifier", "explicitMetadata", "nonInheritableMetadataKeys"));
    }
    fields.put("children", FieldAccessor.of(isLeaf ? Kind.NO_CHILDREN : argumentsOf(type)));
    ExpressionFacts.addFields(type, fields);
  }

  private static Kind argumentsOf(Class<?> type) {
    if (BinaryExpression.class.isAssignableFrom(type)) {
      return Kind.TWO_CHILDREN;
    }
    return UnaryExpression.class.isAssignableFrom(type) ? Kind.ONE_CHILD : Kind.CHILDREN;
  }

  /** {@link PlanSerializer} writes these too by itself, for an alias that is resolved. */
  private static void addAliasFields(Map<String, Getter> fields) {
    fields.put("name", target -> ((Alias) target).name());
    fields.put("exprId", target -> new Identity(((Alias) target).exprId()));
    fields.put("dataType", target -> ((Alias) target).dataType());
    fields.put("nullable", target -> ExpressionFacts.nullable((Alias) target));
    fields.put("metadata", target -> unlessEmpty(((Alias) target).metadata()));
    fields.put("children", target -> new Object[] {((Alias) target).child()});
    fields.put("sourceStart", ClassDescriptor::sourceStart);
    fields.put("explicitMetadata", target -> ((Alias) target).explicitMetadata());
    fields.put("privateKeys", ClassDescriptor::privateKeys);
  }

  static Object privateKeys(Object alias) {
    return Reflect.get(PRIVATE_KEYS, alias);
  }

  @SuppressWarnings("ReferenceEquality") // Most are this one, which spares a call into the map.
  static Metadata unlessEmpty(Metadata metadata) {
    return metadata == NO_METADATA || metadata.map().isEmpty() ? null : metadata;
  }

  /** Many commands hold their plans in fields, where Spark's own answer does not look. */
  private static boolean isDeterministic(Object command) {
    LogicalPlan plan = (LogicalPlan) command;
    for (int i = 0; i < plan.productArity(); i++) {
      Object field = plan.productElement(i);
      if (field instanceof LogicalPlan && !((LogicalPlan) field).deterministic()) {
        return false;
      }
    }
    return plan.deterministic();
  }

  /** Returns the offset in the SQL text at which a node was made, if it comes from SQL. */
  private static Object sourceStart(Object node) {
    return ((TreeNode<?>) node).origin().startIndex();
  }
}
