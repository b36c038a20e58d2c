// An extension for any Python 3: functions that spin, and one that calls back into Python.
#define Py_LIMITED_API 0x03090000
#include <Python.h>

#define SPINNER(name, seed)                                                                        \
    static PyObject *name(PyObject *module, PyObject *rounds) {                                    \
        volatile long sum = seed;                                                                  \
        for (long left = PyLong_AsLong(rounds); left > 0; left--)                                  \
            sum += left;                                                                           \
        return PyLong_FromLong(module != NULL);                                                    \
    }

SPINNER(spin_left, 1)
SPINNER(spin_right, 2)

static PyObject *call_back(PyObject *module, PyObject *function) {
    PyObject *result = PyObject_CallObject(function, NULL);
    Py_XDECREF(result);
    return result ? PyLong_FromLong(module != NULL) : NULL;
}

static PyMethodDef functions[] = {{"spin_left", spin_left, METH_O, NULL},
                                  {"spin_right", spin_right, METH_O, NULL},
                                  {"call_back", call_back, METH_O, NULL},
                                  {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "native", .m_methods = functions};

PyMODINIT_FUNC PyInit_native(void) {
    return PyModule_Create(&definition);
}
