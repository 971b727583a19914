/* Makes five objects of 5001 bytes or more with new, and survives a failure. */
#include <new>

struct alignas(256) aligned {
    char bytes[5120];
};

struct plain {
    char bytes[5001];
};

int main() {
    delete new plain;
    delete[] new char[6000];
    delete new aligned;
    delete[] new (std::nothrow) aligned[2];
    delete new (std::nothrow) plain;
    try {
        operator delete(operator new(static_cast<std::size_t>(1) << 60));
    } catch (const std::bad_alloc &) {
        return 0;
    }
    return 1;
}
