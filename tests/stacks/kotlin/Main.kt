import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.runBlocking

sealed interface Expression
data class Number(val value: Int) : Expression
data class Sum(val left: Expression, val right: Expression) : Expression

fun Expression.evaluate(): Int = when (this) {
    is Number -> value
    is Sum -> left.evaluate() + right.evaluate()
}

val fibonacci = sequence {
    var pair = 0 to 1
    while (true) {
        yield(pair.first)
        pair = pair.second to pair.first + pair.second
    }
}

fun main() = runBlocking {
    val sums = (1..20).map { count ->
        async(Dispatchers.Default) { fibonacci.take(count).map(::Number).reduce<Expression, Number>(::Sum).evaluate() }
    }
    println(sums.awaitAll())
}
