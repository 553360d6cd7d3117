"""Values"""
