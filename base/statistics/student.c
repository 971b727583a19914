#include "base/statistics/student.h"

#include <math.h>
#include <stdbool.h>

/* The chance of lying within sqrt(freedom) tan(angle) of zero, which is a finite series. */
static double student_chance(size_t freedom, double angle) {
    const bool is_odd = freedom % 2;
    const double cosine = cos(angle);
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* The chance rises with the angle, which unlike t has a bounded range to bisect. */
double ht_student_bound(size_t freedom, double confidence) {
    double low = 0;
    double high = M_PI_2;
    while (high - low > 1e-9) {
        const double middle = (low + high) / 2;
        *(student_chance(freedom, middle) < confidence ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(high);
}
