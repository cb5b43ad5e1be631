cpdef double inverse_doc_freq(double doc_freq, double doc_count) noexcept nogil
