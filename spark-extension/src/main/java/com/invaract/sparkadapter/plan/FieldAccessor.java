package com.invaract.sparkadapter.plan;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.Reflect.Getter;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.InvocationTargetException;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnaryExpression;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import scala.Product;

/**
 * Reads one field of a {@link ClassDescriptor}. The common kinds share one method: after a long
 * analysis, a call to each lambda of its own would first have to fetch that lambda's code from
 * memory.
 */
public final class FieldAccessor implements Getter {
  // Each gives a Seq, which is another type in each version of Scala.
  private static final MethodHandle CHILDREN_OF = Reflect.handle(TreeNode.class, "children");
  private static final MethodHandle OUTPUT_OF = Reflect.handle(QueryPlan.class, "output");

  private static final Object[] NONE = {};

  enum Kind {
    /** An element of a case class. */
    ELEMENT,
    /** The same of an expression, or null if it only repeats an argument. */
    SETTING,
    CHILDREN,
    NO_CHILDREN,
    ONE_CHILD,
    TWO_CHILDREN,
    OUTPUT,
    /** The name of an expression whose class has the default one. */
    DEFAULT_NAME,
    NULLS,
    NULLS_OF_ARGUMENTS,
    NULLS_AS_STATED,
    NULL_INTOLERANT,
    OTHER
  }

  /** A class of values, and how they are written. */
  private static final class Held {
    final Class<?> type;
    final ValueKind form;

    Held(Class<?> type, ValueKind form) {
      this.type = type;
      this.form = form;
    }
  }

  private final Kind kind;
  private final int index;
  private final Getter other;

  // Threads may race to set these, and each finds a value that is right.
  private boolean isElement;
  private String defaultName;
  private Held held;

  private FieldAccessor(Kind kind, int index, Getter other) {
    this.kind = kind;
    this.index = index;
    this.other = other;
  }

  static FieldAccessor of(Kind kind) {
    return new FieldAccessor(kind, 0, null);
  }

  static FieldAccessor of(Getter getter) {
    return getter instanceof FieldAccessor
        ? (FieldAccessor) getter
        : new FieldAccessor(Kind.OTHER, 0, getter);
  }

  static FieldAccessor element(int index) {
    return new FieldAccessor(Kind.ELEMENT, index, null);
  }

  /** Some expressions keep stale, unresolved copies of their arguments beside their children. */
  FieldAccessor unlessArgument() {
    return new FieldAccessor(Kind.SETTING, index, null);
  }

  public static Object childrenOf(Object node) {
    return Reflect.get(CHILDREN_OF, node);
  }

  @Override
  public Object get(Object target) throws ReflectiveOperationException {
    switch (kind) {
      case ELEMENT:
        return elementOf(target);
      case SETTING:
        Object value = elementOf(target);
        return holdsExpression(value) && hasChildren(target) ? null : value;
      case CHILDREN:
        return childrenOf(target);
      case NO_CHILDREN:
        return NONE;
      case ONE_CHILD:
        return new Object[] {((UnaryExpression) target).child()};
      case TWO_CHILDREN:
        BinaryExpression pair = (BinaryExpression) target;
        return new Object[] {pair.left(), pair.right()};
      case OUTPUT:
        return outputOf(target);
      case DEFAULT_NAME:
        return nameOf((Expression) target);
      case NULLS:
        return ExpressionFacts.nulls((Expression) target);
      case NULLS_OF_ARGUMENTS:
        return ExpressionFacts.nullable((Expression) target) ? "fromArguments" : "never";
      case NULLS_AS_STATED:
        return ExpressionFacts.nullable((Expression) target) ? "possible" : "never";
      case NULL_INTOLERANT:
        return ExpressionFacts.isNullIntolerant(target);
      case OTHER:
        return other.get(target);
    }
    throw new AssertionError();
  }

  /** Most fields hold only one class, which spares working out the form of each value. */
  ValueKind formOf(Object value) {
    if (value == null) {
      return ValueKind.NULL;
    }
    Held known = held;
    if (known != null && known.type == value.getClass()) {
      return known.form;
    }
    ValueKind form = ValueKind.of(value);
    if (known == null) {
      held = new Held(value.getClass(), form);
    }
    return form;
  }

  private Object elementOf(Object target) {
    // The parameters of a second list are not elements.
    if (!isElement) {
      if (index >= ((Product) target).productArity()) {
        return null;
      }
      isElement = true;
    }
    // A call through the interface would search all of a node's many traits.
    return target instanceof TreeNode
        ? ((TreeNode<?>) target).productElement(index)
        : ((Product) target).productElement(index);
  }

  /** Spark derives the default name from the class on each call, with a regex. */
  private String nameOf(Expression expression) {
    if (ExpressionFacts.hasAlias(expression)) {
      return expression.prettyName();
    }
    String name = defaultName;
    if (name == null) {
      name = expression.prettyName();
      defaultName = name;
    }
    return name;
  }

  /** Spark recurses to answer this. If it goes too deep, only this field is lost. */
  public static Object outputOf(Object plan) throws InvocationTargetException {
    try {
      return Reflect.get(OUTPUT_OF, plan);
    } catch (StackOverflowError e) {
      throw new InvocationTargetException(e);
    }
  }

  private static boolean hasChildren(Object node) {
    return node instanceof UnaryExpression
        || node instanceof BinaryExpression
        || !((scala.collection.Iterable<?>) childrenOf(node)).isEmpty();
  }

  private boolean holdsExpression(Object value) {
    Object inner = value;
    ValueKind form = formOf(value);
    while (!(inner instanceof Expression)) {
      if (form == ValueKind.OPTION && ((scala.Option<?>) inner).isDefined()) {
        inner = ((scala.Option<?>) inner).get();
      } else if (form == ValueKind.SCALA_LIST || form == ValueKind.SCALA_SEQUENCE) {
        scala.collection.Iterator<?> items = ((scala.collection.Iterable<?>) inner).iterator();
        inner = items.hasNext() ? items.next() : null;
      } else if (inner instanceof scala.Tuple2) {
        inner = ((scala.Tuple2<?, ?>) inner)._1();
      } else {
        return false;
      }
      form = ValueKind.of(inner);
    }
    return true;
  }
}
